"""The few classes of English words that writing and screening questions rely on."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


COLOR = _any_of(
    "black white gr[ae]y silver gold golden red orange yellow green blue purple violet pink brown "
    "beige tan blonde? teal turquoise maroon navy cream"
)
MATERIAL = _any_of("wooden metal metallic plastic glass brick stone paper leather concrete")
PERSON = _any_of(
    "person people m[ae]n wom[ae]n child children baby lady ladies couple boys? girls? kids? "
    "chefs? players? singers? dancers? workers? anchors? reporters? boxers? wrestlers? athletes? "
    "soldiers? officers? musicians? students? models? individuals? hosts? gymnasts? runners? "
    "doctors?"
)
ANIMAL = _any_of(
    "animals? dogs? puppy cats? kittens? birds? horses? monkeys? lions? tigers? bears? pandas? "
    "rabbits? bunny fish sharks? cows? elephants? squirrels? hamsters? turtles? ducks? characters? "
    "robots?"
)
GARMENT = _any_of(
    "shirts? jackets? suits? dress dresses uniforms? tops? sweaters? hoodies? coats? blazers? "
    "jerseys? aprons? hats? caps? helmets? ties? vests? blouses? robes? gowns? outfits? shorts "
    "pants jeans skirts? scarf glasses sunglasses gloves? sweatshirts? cardigans? leotards?"
)
PLACE = _any_of(
    "room kitchen restaurant studio office classroom gym stage field court stadium ring arena park "
    "forest beach ocean sea river lake pool street road highway track runway garage store shop "
    "market garden desert city sky space bedroom bathroom hallway church laboratory hospital bar "
    "workshop warehouse cave yard backyard sidewalk car lot library farm zoo"
)
# Nothing that a question could point at.
ABSTRACT = _any_of(
    "camera close-up screenshot hands? line formation face sides source background foreground "
    "video image scene view shot side front middle center top bottom left right corner distance "
    "night day time other each something objects? items? things? area setting environment surface "
    "variety conversation moment expression activity process it them viewer action motion task "
    "focus scheme theme display text words? title direction way position colors? patterns? "
    "accents? laughter discussion event pose graphic"
)
# Real enough, but a question about one has no clear answer.
VAGUE = _any_of(
    "rooms? space structures? landscape screen dish meal hair buildings? designs? characters? "
    "creatures? figures? game components? ingredients region location pieces? liquid"
)
_MASS = re.compile(
    r"\b(hair|water|food|grass|snow|sand|makeup|paper|sauce|cheese|lettuce|meat|rice|dough|\w+ment)$"
)
_PLURAL = re.compile(r"([^su]s(?<!lens)|\bmen|\bwomen|people|children)$")


def is_plural(noun: str) -> bool:
    return bool(_PLURAL.search(noun.partition(" of ")[0]))


def with_article(noun: str) -> str:
    return (
        noun
        if is_plural(noun) or _MASS.search(noun)
        else f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
    )
