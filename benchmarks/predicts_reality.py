"""Does simulation predict real calls? python benchmarks/predicts_reality.py CORPUS...

For each of DSTC2's dialogue managers and acoustic conditions: a policy learned from that manager,
a channel learned from that condition, and users and goals from the other manager's calls.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import msgspec

import walla
from walla.store.samples import gather

DIALOGUES = 3000


def main(corpora):
    for k in "01":
        walla.train(corpora, f"users{k}", where={"manager": k})
        walla.train(corpora, f"policy{k}", model="neural-policy", where={"manager": k})
        walla.train(corpora, f"channel{k}", model="channel", where={"acoustic": k})
        goals = [call.goal for call in gather(corpora, {"manager": k}).dialogues]
        Path(f"goals{k}.json").write_bytes(msgspec.json.encode(goals))
    print("| Manager | Audio | Real turns | As published | AUC | Grounded | AUC |")
    for manager, other in ("01", "10"):
        callers = msgspec.to_builtins(walla.estimate(corpora, where={"manager": other}).population)
        del callers["replies"]["subdialogue"]  # The model has learned these.
        for acoustic, audio in (("1", "clean"), ("0", "degraded")):
            cells, users = [], {"model": f"users{other}", "populations": ["real"]}
            for grounded in (False, True):
                project = walla.load_project({
                    "bot": {"policy": f"policy{manager}"},
                    "users": users | {"grounded": grounded},
                    "populations": {"real": {key: callers[key] for key in ("patience", "replies")}},
                    "channel": {"model": f"channel{acoustic}"},
                    "goals": {"file": f"goals{other}.json"},
                    "diagnosis": {"budget": 0},
                })  # fmt: skip
                project.domain = walla.Store(corpora[0]).domain
                run = walla.run(project, n=DIALOGUES, out="run", force=True)
                found = walla.realism(
                    run.store, corpora, where={"manager": manager, "acoustic": acoustic}
                )
                ours, real = found.simulated.mean_turns, found.real.mean_turns
                cells += [
                    f"{ours:.2f} ({ours / real - 1:+.1%})",
                    f"{found.measures['auc'].value:.2f}",
                ]
            print("|", " | ".join([manager, audio, f"{real:.2f}", *cells]), "|")


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(paths)
