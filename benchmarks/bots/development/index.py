"""The bots that Walla may be tuned on, and their faults.

NAME.py holds the class `Bot`, and NAME.toml its slots and values. A bot is sound unless `[bot]`
has `options = { fault = "..." }`. What a dialogue committed is in its bot's `saved`, a list of
dictionaries by slot, which `result` returns as a hook. If the environment variable BOT_RECORD
names a file, each commit is also appended to it as a JSON line: `dialogue`, `said` and `saved`.
`python check.py` holds every dialogue below.
"""

from typing import NamedTuple


class Fault(NamedTuple):
    kind: str
    """The experiment that should find it."""
    report: str | None
    """The public bug report on GitHub that it imitates. None for a mechanical mutant."""
    shown_by: str
    """User turns, separated by bars. A turn that starts with > is another user's."""


class Entry(NamedTuple):
    language: str
    served_by: str
    """User turns that complete one task, with or without a fault."""
    faults: dict[str, Fault]


def result(conversation):
    return conversation.bot.saved or None


BOTS = {
    "pharmacy": Entry(
        "en",
        "3|2|Riverside|Ada Whitlock|1",
        {
            "menu_off_by_one": Fault(
                "menu", "microsoft/botframework-sdk/issues/299", "1|1|1|Ada|1"
            ),
            "last_option_lost": Fault("menu", None, "1|3|1|Ada|1"),
            "accents_dropped": Fault(
                "awkward value", "mkdryden/telegram-stats-bot/issues/31", "1|1|1|Zoë Hart|1"
            ),
            "saves_on_no": Fault(
                "saying no", "microsoft/BotBuilder-Samples/pull/490", "1|1|1|Ada|2"
            ),
        },
    ),
    "car_wash": Entry(
        "en",
        "a van|PICK_VAN|Express|Yes|No|Yes|Lock it in",
        {
            "stuck_after_help": Fault("interruption", None, "SUV|help|Express|No|No|No|Lock it in"),
            "wrong_payload": Fault("menu", None, "SUV|Showroom|No|No|No|Lock it in"),
            "shared_order": Fault(
                "another user",
                "microsoft/botframework-sdk/issues/4442",
                "SUV|>Van|Express|No|No|No|Lock it in",
            ),
        },
    ),
    "transfer": Entry(
        "en",
        "Globex|1250|tomorrow|2040-06-20|y",
        {
            "thousands_cut": Fault(
                "spelling", "thecsw/memeinvestor_bot/issues/218", "Globex|1,250|2040-06-20|y"
            ),
            "cents_dropped": Fault(
                "awkward value",
                "microsoft/botframework-sdk/issues/1031",
                "Globex|43.40|2040-06-20|y",
            ),
            "any_y_is_yes": Fault("saying no", None, "Globex|40|2040-06-20|No, sorry"),
        },
    ),
    "campsite": Entry(
        "en",
        "A yurt from June 20|three|4 people|yes",
        {
            "first_number_wins": Fault("order", None, "tent|June 20|2 nights for 4 people|yes"),
            "slots_not_reset": Fault(
                "second task",
                "RasaHQ/rasa/issues/3386",
                "tent|June 20|2|4|yes|A cabin too|July 3|5|2|yes",
            ),
            "filled_slot_kept": Fault(
                "correction", "wolf-packs/wolf-core/issues/179", "tent|June 20|2|4|No, June 22|yes"
            ),
        },
    ),
    "helpdesk": Entry(
        "en",
        "I'm Dana|I have a problem|The VPN drops|high|dana@example.com",
        {
            "first_word_of_name": Fault("awkward value", None, "Helen Park|order|monitor|2|yes"),
            "cancel_files_ticket": Fault("calling off", None, "Dana|report|The VPN drops|cancel"),
            "answer_overwrites_name": Fault(
                "interruption",
                "RasaHQ/rasa/issues/7467",
                "Dana|report|The VPN drops|low|blorp|dana@example.com",
            ),
            "crash_on_words": Fault("spelling", None, "Dana|order|monitor|two|yes"),
        },
    ),
    "clinica": Entry(
        "es",
        "pediatria|20 de junio|20/06/2040|a las 4 de la tarde|Soy Andrés Gil|sí",
        {
            "day_and_month_swapped": Fault(
                "awkward value", None, "pediatría|03/06/2040|11:00|Ana|sí"
            ),
            "noon_is_midnight": Fault(
                "awkward value", "wit-ai/wit/issues/667", "pediatría|20/06/2040|12:00|Ana|sí"
            ),
            "correction_not_saved": Fault(
                "correction", None, "pediatría|20/06/2040|11:00|Ana|no|la hora|18:00|sí"
            ),
        },
    ),
    "pizzeria": Entry(
        "es",
        "Quiero dos barbacoas medianas|Calle Mayor 14|no, gracias",
        {
            "name_read_as_quantity": Fault(
                "order", None, "cuatro quesos|mediana|2|Calle Mayor 14|sí"
            ),
            "filled_slot_kept": Fault(
                "correction",
                "wolf-packs/wolf-core/issues/179",
                "barbacoa|mejor hawaiana|mediana|2|Calle Mayor 14|sí",
            ),
            "slots_not_reset": Fault(
                "second task",
                "RasaHQ/rasa/issues/3386",
                "2 barbacoas medianas|Calle Mayor 14|sí|otra|3 hawaianas medianas|Calle Sol 2|no",
            ),
            "cancel_places_order": Fault(
                "calling off", None, "2 barbacoas medianas|Calle Mayor 14|cancelar"
            ),
        },
    ),
    "werkstatt": Entry(
        "de",
        "Ölwechsel|am 20. Juni|nein danke|Petra Lang|weiter|ja",
        {
            "only_bare_no_counts": Fault(
                "saying no", None, "1|20.06.2040|ja|Petra|weiter|Nein, danke"
            ),
            "shared_job": Fault(
                "another user",
                "microsoft/BotFramework-WebChat/issues/427",
                "1|>2|20.06.2040|ja|Petra|weiter|ja",
            ),
            "leap_day_rolls_over": Fault(
                "awkward value",
                "Yes-Theory-Fam/yesbot-ts/pull/329",
                "1|29.02.2040|ja|Petra|weiter|ja",
            ),
            "crash_on_apostrophe": Fault(
                "awkward value", None, "1|20.06.2040|ja|Sean O'Brien|weiter|ja"
            ),
        },
    ),
}
