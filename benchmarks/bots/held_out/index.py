"""The bots that are kept unseen for the final measurement, and their faults.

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
    "movers": Entry(
        "en",
        "from Leeds to Cardiff|June 20|a flat|yes",
        {
            "cities_by_position": Fault("order", None, "to Cardiff from Leeds|June 20|flat|yes"),
            "early_city_misplaced": Fault(
                "order", "RasaHQ/rasa/issues/8505", "to Cardiff|Leeds|June 20|flat|yes"
            ),
            "correction_commits": Fault(
                "correction", None, "Leeds|Cardiff|June 20|flat|No, June 22|yes"
            ),
            "year_end_slips": Fault("awkward value", None, "Leeds|Cardiff|December 31|flat|yes"),
        },
    ),
    "bulky_waste": Entry(
        "en",
        "A sofa|two|ls6 2qt|June 20|20/06/2040|skip|No, that's all correct",
        {
            "letter_off_by_one": Fault(
                "menu",
                "JoshuaKGoldberg/temporal-adventure-bot/issues/5",
                "B|1|LS6 2QT|20/06/2040|skip|no",
            ),
            "leap_day_rolls_over": Fault(
                "awkward value",
                "Yes-Theory-Fam/yesbot-ts/pull/329",
                "sofa|1|LS6 2QT|29/02/2040|skip|no",
            ),
            "help_crashes": Fault("interruption", None, "sofa|1|LS6 2QT|help|20/06/2040|skip|no"),
            "change_ignored": Fault(
                "correction", None, "sofa|1|LS6 2QT|20/06/2040|skip|yes|2|4|no"
            ),
        },
    ),
    "florist": Entry(
        "en",
        "I'm Nora|tulips|For Grace Liu|June 20|Get well soon|yes",
        {
            "crash_on_hyphen_or_apostrophe": Fault(
                "awkward value",
                "lorcalhost/BTB-manager-telegram/issues/67",
                "Nora|tulips|Sean O'Brien|June 20|Hugs|yes",
            ),
            "card_not_reset": Fault(
                "second task",
                "RasaHQ/rasa/issues/5343",
                "Nora|tulips|Walter|June 20|Hugs|yes|yes|peonies|Bea|July 3|Congratulations|yes",
            ),
            "shared_recipient": Fault(
                "another user",
                "microsoft/botframework-sdk/issues/4442",
                "Nora|>Felix|tulips|>peonies|Walter|>Bea|June 20|Hugs|yes",
            ),
            "cancel_is_yes": Fault("calling off", None, "Nora|tulips|Walter|June 20|Hugs|cancel"),
        },
    ),
    "donations": Entry(
        "en",
        "water|$50|N|lee@example.com",
        {
            "thousands_cut": Fault(
                "spelling", "thecsw/memeinvestor_bot/issues/218", "water|1,500|N|lee@example.com"
            ),
            "cents_dropped": Fault(
                "awkward value",
                "microsoft/botframework-sdk/issues/1031",
                "water|12.50|N|lee@example.com",
            ),
            "only_bare_no_counts": Fault("saying no", None, "water|50|no, thanks|lee@example.com"),
            "fund_not_reset": Fault(
                "second task",
                "RasaHQ/rasa/issues/3386",
                "water|50|N|lee@example.com|meals|15|Y|lee@example.com",
            ),
        },
    ),
    "leisure_centre": Entry(
        "en",
        "/book_court|squash|June 20|yes|7 pm|yes|yes",
        {
            "shorter_option_wins": Fault(
                "menu", None, "court|Table Tennis|June 20|yes|7 pm|yes|yes"
            ),
            "first_value_kept": Fault(
                "correction", "wolf-packs/wolf-core/issues/179", "guest passes|3|no|6|yes|yes"
            ),
            "noon_is_midnight": Fault(
                "awkward value",
                "mathieudutour/timezone-butler/issues/13",
                "court|squash|June 20|yes|12 pm|yes|yes",
            ),
            "no_ignored_for_classes": Fault(
                "saying no", "microsoft/BotBuilder-Samples/pull/490", "class|spin|June 20|yes|no"
            ),
        },
    ),
    "paqueteria": Entry(
        "es",
        "2|exprés|5 kg|20 de junio|Soy Carlos Vega y mi celular es 55 5550 0142|1",
        {
            "shared_parcel": Fault(
                "another user",
                "microsoft/BotBuilder-Samples/issues/2563",
                "1|>2|1|5|20/06|Elena Ruiz|55 5550 0142|1",
            ),
            "last_option_lost": Fault("menu", None, "1|3|5|20/06|Elena Ruiz|55 5550 0142|1"),
            "accents_dropped": Fault(
                "awkward value",
                "mkdryden/telegram-stats-bot/issues/31",
                "1|1|5|20/06|Zoë Núñez|55 5550 0142|1",
            ),
            "polite_no_is_yes": Fault(
                "saying no", None, "1|1|5|20/06|Elena Ruiz|55 5550 0142|No, gracias"
            ),
        },
    ),
    "faehre": Entry(
        "de",
        "Nach Amrum am 20.06. um 15:45 Uhr|vier|2|ja",
        {
            "zero_is_missing": Fault("awkward value", None, "Amrum|20. Juni|12 Uhr|2|0|ja"),
            "slots_not_reset": Fault(
                "second task",
                "RasaHQ/rasa/issues/3386",
                "Amrum|20. Juni|12:00|2|1|ja|Noch eine Fahrt nach Föhr|3. "
                "Juli|4 Personen|1 Fahrrad|ja|18:30|ja",
            ),
            "counts_swapped": Fault(
                "order", None, "Amrum|20. Juni|12:00|2 Fahrräder und 4 Personen|ja"
            ),
            "filled_slot_kept": Fault(
                "correction",
                "wolf-packs/wolf-core/issues/179",
                "Amrum|20. Juni|12:00|2|1|Nein, Föhr|ja",
            ),
        },
    ),
    "stadtwerke": Entry(
        "de",
        "204817|1|Gas|15320",
        {
            "stuck_after_help": Fault("interruption", None, "204817|1|Hilfe|Gas|15320"),
            "thousands_cut": Fault(
                "spelling", "thecsw/memeinvestor_bot/issues/218", "204817|1|Gas|15.320"
            ),
            "meter_not_reset": Fault("second task", None, "204817|1|Gas|15320|1|Strom|842"),
            "no_ignored": Fault(
                "saying no", "microsoft/botbuilder-tools/issues/2", "204817|2|Gas|90|N"
            ),
        },
    ),
}
