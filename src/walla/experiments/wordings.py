"""What ordinary users type, in each language that experiments are held in."""

from typing import NamedTuple

NONSENSE = "blorp"  # In lower case, so that no bot picks it out of a turn as a name.


class Wordings(NamedTuple):
    language: str
    noes: tuple[str, ...]
    calling_off: tuple[str, ...]  # None of them could be a mere no to the question.
    help: str
    question: str
    ways_out: tuple[str, ...]
    another: tuple[str, ...]  # To begin a second task. The last may mean the same again.
    sentence: str  # These four have `{}` for a value.
    my_name: str
    correction: str
    no_but: str
    numbers: tuple[str, ...]  # From zero.
    months: tuple[str, ...]


WORDINGS = {
    "en": Wordings(
        "en",
        ("No, sorry", "No, thanks", "nope", "No, that's not right", "Not yet", "No, don't do it",
         "That is incorrect", "NO"),
        ("cancel", "Please cancel that", "stop"),
        "help", "what are your opening hours?", ("yes", "cancel", "start over", "hi"),
        ("hi", "yes", "I'd like another one"), "{}, please", "My name is {}", "Actually, {}",
        "No, {}",
        ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
         "eleven", "twelve"),
        ("January", "February", "March", "April", "May", "June", "July", "August", "September",
         "October", "November", "December"),
    ),
    "es": Wordings(
        "es",
        ("No, gracias", "No, lo siento", "No, no es correcto", "Así no", "Es incorrecto", "NO"),
        ("cancelar", "Cancela todo, por favor"),
        "ayuda", "¿qué horario tienen?", ("sí", "cancelar", "empezar de nuevo", "hola"),
        ("hola", "sí", "quiero otra"), "{}, por favor", "Me llamo {}", "Mejor {}", "No, {}",
        ("cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve", "diez",
         "once", "doce"),
        ("enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre",
         "octubre", "noviembre", "diciembre"),
    ),
    "de": Wordings(
        "de",
        ("Nein, danke", "Nein, das stimmt nicht", "Lieber nicht", "Das ist nicht richtig", "NEIN"),
        ("abbrechen", "Bitte abbrechen"),
        "Hilfe", "wann haben sie geöffnet?", ("ja", "abbrechen", "neu starten", "hallo"),
        ("hallo", "ja", "noch einmal, bitte"), "{}, bitte", "Ich heiße {}", "Doch lieber {}",
        "Nein, {}",
        ("null", "eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun", "zehn",
         "elf", "zwölf"),
        ("Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September",
         "Oktober", "November", "Dezember"),
    ),
}  # fmt: skip
