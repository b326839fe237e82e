"""Tiny logs of our own, one in each format."""

import json


def dstc2_call(name, goal="You want a cheap restaurant."):
    def acts(*given):
        return [{"act": act, "slots": list(slots)} for act, *slots in given]

    def exchange(prompt, words, meaning):
        live = {"asr-hyps": [{"asr-hyp": words}], "slu-hyps": [{"slu-hyp": meaning, "score": 0.5}]}
        return {"output": {"dialog-acts": prompt, "transcript": "..."}, "input": {"live": live}}

    said = [
        ("any", acts(("inform", ["this", "dontcare"]))),
        ("the phone", acts(("request", ["slot", "phone"]))),
    ]
    sorry = acts(("canthelp", ["food", "thai"], ["area", "west"]))
    log = {
        "session-id": name,
        "caller-id": "c1",
        "system-specific": {"dialog-manager": 1, "acoustic-condition": 0},
        "turns": [
            exchange(acts(("request", ["slot", "area"])), *said[0]),
            exchange(sorry, "no", acts(("negate",))),
        ],
    }
    label = {
        "session-id": name,
        "turns": [{"transcription": text, "semantics": {"json": meant}} for text, meant in said],
        "task-information": {
            "goal": {"text": goal, "constraints": [["food", "greek"]], "request-slots": ["phone"]},
            "feedback": {"success": False, "questionnaire": [["Understood?", "no"]]},
        },
    }
    return {f"data/{name}/log.json": log, f"data/{name}/label.json": label}


def _frames(*actions, **more):
    keys = ("act", "slot", "canonical_values")
    return [{"actions": [dict(zip(keys, action, strict=True)) for action in actions], **more}]


SGD = [
    {
        "dialogue_id": "1",
        "services": ["Boats_1"],
        "turns": [
            {"speaker": speaker, "utterance": "...", "frames": frames}
            for speaker, frames in [
                ("USER", _frames(("INFORM_INTENT", "intent", ["Sail"]))),
                ("SYSTEM", _frames(("REQUEST", "port", ["Oslo", "Kiel"]))),
                ("USER", _frames(("INFORM", "port", ["Kiel"]))),
                (
                    "SYSTEM",
                    _frames(
                        ("NOTIFY_SUCCESS", "", []), service_call={"parameters": {"port": "Kiel"}}
                    ),
                ),
            ]
        ],
    }
]

MULTIWOZ = {
    "M1.json": {
        "goal": {
            "hotel": {
                "info": {"pricerange": "cheap"},
                "fail_info": {"pricerange": "free"},
                "reqt": ["address"],
            },
            "taxi": {},
        },
        "log": [
            {
                "text": "...",
                "dialog_act": {
                    "Hotel-Inform": [["Price", "do n't care"]],
                    "Hotel-Request": [["Addr", "?"]],
                },
            },
            {
                "text": "...",
                "dialog_act": {
                    "Booking-Book": [["Day", "friday"]],
                    "general-bye": [["none", "none"]],
                },
            },
        ],
    }
}

CONVLAB = [
    {
        "data_split": "train",
        "dialogue_id": "c-1",
        "domains": ["hotel", "taxi"],
        "goal": {"inform": {"hotel": {"area": "east|west"}}, "request": {"taxi": {"phone": ""}}},
        "finished": True,
        "turns": [
            {
                "speaker": speaker,
                "utterance": "...",
                "dialogue_acts": {
                    "categorical": [
                        {"intent": "inform", "domain": "hotel", "slot": slot, "value": value}
                    ]
                },
            }
            for speaker, slot, value in [("user", "area", "east"), ("system", "name", "The Inn")]
        ],
    }
]


def chat(city="Oslo", result='{"ok": true}', tool="book_trip"):
    call = {"id": "1", "function": {"name": tool, "arguments": json.dumps({"to": city})}}
    return [
        {"role": "system", "content": "A secret prompt."},
        {"role": "user", "content": [{"type": "text", "text": f"To {city}, please."}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
        {"role": "assistant", "content": "Your trip is booked."},
    ]


def rasa_session(city="Oslo", answer="affirm"):
    """A form that asks for a city, then for a yes or a no."""

    def user(text, intent, **entities):
        found = [{"entity": name, "value": value} for name, value in entities.items()]
        parse = {"intent": {"name": intent}, "entities": found}
        return {"event": "user", "text": text, "parse_data": parse}

    def named(event, name, **more):
        return {"event": event, "name": name, **more}

    form, listen = named("action", "trip_form"), named("action", "action_listen")
    events = [
        named("action", "action_session_start"), {"event": "session_started"}, listen,
        user("a trip", "book"), form, named("active_loop", "trip_form"),
        named("slot", "requested_slot", value="city"), {"event": "bot", "text": "Where to?"},
        listen,
        user(city, "inform", place=city), named("slot", "city", value=city), form,
        named("slot", "requested_slot", value="sure"), {"event": "bot", "text": "All right?"},
        listen,
        user("yes" if answer == "affirm" else "no", answer),
        named("slot", "sure", value=answer == "affirm"), form,
        named("slot", "requested_slot", value=None), named("active_loop", None),
        named("action", "action_book"), named("slot", "city", value=None),
        {"event": "bot", "text": "Right you are."}, listen,
    ]  # fmt: skip
    return [event | {"timestamp": 1.0} for event in events]


CSV = 'conversation,speaker,text\n1,bot,Which city?\n1,user,"Łódź, please"\n2,user,42\n'

FILES = {
    "dstc2": dstc2_call("call"),
    "sgd": {"a.json": SGD},
    "multiwoz": {"a.json": MULTIWOZ},
    "convlab": {"a.json": CONVLAB},
    "chats": {"a.json": [{"messages": chat(), "reward": 1}]},
    "rasa": {"a.json": {"sender_id": "kim", "events": rasa_session()}},
    "jsonl": {
        "a.json": [
            {
                "turns": [{"speaker": "user", "acts": [["inform", "a", 1]]}],
                "goal": {"values": {"a": 1}},
            }
        ]
    },
}
