import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from walla import Store, WallaError
from walla.importers import corpus, files
from walla.importers.corpus import import_corpus


def line(name, city="Oslo"):
    return {"id": name, "turns": [{"speaker": "user", "acts": [["inform", "city", city]]}]}


LINES = "".join(json.dumps(line(name)) + "\n" for name in "abc").encode()


def tar(path, members, mode="w:gz"):
    with tarfile.open(path, mode) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_folders_and_archives_give_the_same_dialogues_whatever_they_are_named(write, read):
    members = {"logs/día 1": LINES, "__MACOSX/logs/._x": LINES}
    sources = [
        write("my logs/deep/día 1", LINES).parents[1],
        write("one.gz", gzip.compress(LINES)),
        zipped("two", members),
        *(tar(f"tar{mode}", members, f"w:{mode}") for mode in ("", "gz", "bz2", "xz")),
    ]
    for source in sources:
        assert [dialogue.id for dialogue in read(source)] == ["a", "b", "c"], source


def test_an_archive_writes_nothing_whatever_its_members_are_named(read):
    Path("inner").mkdir()
    assert len(read(tar("inner/logs.tgz", {"../outside.jsonl": LINES}))) == 3
    assert sorted(path.name for path in Path().iterdir()) == ["inner", "read"]


@pytest.mark.parametrize("pack", [tar, zipped])
def test_an_archive_that_expands_too_far_is_refused(pack, read, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_ALLOWED", 1 << 16)
    with pytest.raises(WallaError, match="big: past the limit"):
        read(pack("big", {"logs": LINES + b" " * (1 << 22)}))


def test_a_cut_off_archive_is_named_and_the_earlier_corpus_survives(write):
    import_corpus(write("good.jsonl", LINES), "corpus")
    write("cut.tgz", Path(tar("cut.tgz", {"logs": LINES})).read_bytes()[:-6])
    with pytest.raises(WallaError, match=r"cut\.tgz: cannot be read"):
        import_corpus(["good.jsonl", "cut.tgz"], "corpus", force=True)
    assert len(Store("corpus")) == 3
    assert sorted(path.name for path in Path().iterdir()) == ["corpus", "cut.tgz", "good.jsonl"]


def test_a_full_disk_leaves_no_half_corpus(write, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(corpus, "write_part", fail)
    with pytest.raises(OSError, match="No space"):
        import_corpus(write("logs.jsonl", LINES), "corpus")
    assert [path.name for path in Path().iterdir()] == ["logs.jsonl"]


def test_nothing_is_replaced_unasked_and_a_source_never(write):
    import_corpus(write("logs.jsonl", LINES), "corpus")
    with pytest.raises(WallaError, match="--force"):
        import_corpus("logs.jsonl", "corpus")
    with pytest.raises(WallaError, match="holds a source"):
        import_corpus(write("corpus/more.jsonl", LINES), "corpus", force=True)
    with pytest.raises(WallaError, match="not a run or a corpus"):
        import_corpus("logs.jsonl", write("work/notes.txt", "mine").parent, force=True)


def test_the_current_folder_is_not_replaced(write, monkeypatch):
    source = write("logs.jsonl", LINES).resolve()
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    with pytest.raises(WallaError, match="the current folder"):
        import_corpus(source, ".")


def test_many_parts_keep_their_order(write, monkeypatch):
    monkeypatch.setattr(corpus, "PART_UTTERANCES", 4)
    store = import_corpus(write("x.jsonl", [line(str(n)) for n in range(7)]), "corpus").store
    assert len(store.parts()) == 4
    assert [dialogue.id for dialogue in store] == list("0123456")


def test_the_command_names_each_thing_that_it_skipped(write, cli):
    write("logs/a.jsonl", b'{"turns": \n' + LINES + b'{"turns": [{"speaker": "cat"}]}\n\xff\n')
    write("logs/README", "About these logs")
    write("logs/b.json", LINES.decode().encode("utf-16"))
    done = cli("import", "logs", "--out", "corpus")
    assert done.returncode == 0
    for words in ("3 dialogues and 3 turns", "a.jsonl:5", "'cat'", "a.jsonl:6", "README", "UTF-16"):
        assert words in done.stdout
    result = json.loads(cli("import", "logs", "--out", "corpus", "--force", "--json").stdout)
    assert (result["dialogues"], result["turns"]) == (3, 3)
    assert sum(skipped["count"] for skipped in result["skipped"]) == 5


@pytest.mark.parametrize("option", ["split", "service"])
def test_a_filter_that_the_format_lacks_is_refused(option, write, read):
    with pytest.raises(WallaError, match=f"has no {option}s"):
        read(write("logs.jsonl", LINES), **{option: "train"})


def test_a_domain_drawn_from_logs_lists_only_values_that_many_people_gave(write):
    lines = [line(f"a{n}") for n in range(5)] + [line(f"b{n}", "Hamlet") for n in range(4)]
    lines += [line(f"c{n}", "Home") | {"caller": "one person"} for n in range(9)]
    lines += [line(f"d{n}", "kim@example.com") for n in range(9)]
    store = import_corpus(write("logs.jsonl", lines), "corpus").store
    assert store.domain.slots["city"].values == ["Oslo"]


def test_too_many_slots_are_refused(write, read):
    acts = [["inform", f"slot{n}", 1] for n in range(1001)]
    with pytest.raises(WallaError, match="1,000 different slots"):
        read(write("x.jsonl", [{"turns": [{"speaker": "user", "acts": acts}]}]))
