"""Corpora drawn from a few rules. Only `Random.random` is used, since its numbers are the same in every Python."""

from collections.abc import Iterator, Sequence
from random import Random

TRADES = {
    "paint": ("wall fence portrait door", "brush roller", "studio"),
    "cook": ("soup stew meal omelette", "pan spoon", "kitchen"),
    "plant": ("tree seed hedge tulip", "spade trowel", "garden"),
    "print": ("poster book leaflet map", "press stencil", "workshop"),
    "wash": ("shirt towel sheet sock", "sponge bucket", "laundry"),
    "play": ("song tune waltz march", "violin flute", "hall"),
    "load": ("truck ship crate wagon", "crane ramp", "harbour"),
    "count": ("coin vote bill receipt", "ledger tally", "office"),
    "weld": ("pipe beam hinge frame", "torch clamp", "shipyard"),
    "record": ("album speech podcast concert", "microphone tape", "booth"),
}
PATTERNS = (
    "the {verb}er {verb}s a {thing} in the {place}",
    "the {verb}ers {verb} {thing}s with a {tool}",
    "yesterday a {verb}er {verb}ed the {thing} with a {tool}",
    "two {verb}ers are {verb}ing {thing}s in the {place}",
    "{verb}ing a {thing} takes good {tool}s",
    "the {thing} was {verb}ed in the {place}",
    "an un{verb}ed {thing} waits in the {place}",
    "they will re{verb} the {thing}s tomorrow",
    "she re{verb}ed every {thing} with her {tool}",
    "that {thing} is hardly {verb}able without a {tool}",
)
ERRANDS = (
    "pasta tomatoes basil parmesan garlic olive_oil red_wine mozzarella",
    "flour sugar butter eggs yeast vanilla cocoa baking_powder",
    "shampoo conditioner soap toothpaste razors deodorant floss lotion",
    "nappies wipes formula baby_food bibs rash_cream teether rusks",
    "charcoal sausages burgers buns ketchup mustard beer coleslaw",
    "cereal oats yoghurt honey jam orange_juice coffee croissants",
    "rice tofu soy_sauce ginger noodles sesame_oil spring_onions chillies",
    "bleach sponges bin_bags detergent gloves polish mop dish_soap",
)
STAPLES = "milk bread bananas water"


def forms() -> Iterator[list[str]]:
    random = Random(1)
    for _ in range(3000):
        verb = _pick(random, list(TRADES))
        thing, tool, place = (_pick(random, words.split()) for words in TRADES[verb])
        sentence = _pick(random, PATTERNS).format(verb=verb, thing=thing, tool=tool, place=place)
        yield sentence.replace("shs ", "shes ").replace("chs ", "ches ").replace("sss ", "sses ").split()


def baskets() -> Iterator[list[str]]:
    """Each basket holds part of one or two errands, and perhaps some staples, in no order."""
    random = Random(2)
    for _ in range(2000):
        errands = dict.fromkeys(_pick(random, ERRANDS) for _ in range(1 + (random.random() < 0.3)))
        items = [item for errand in errands for item in errand.split() if random.random() < 0.55]
        items += [item for item in STAPLES.split() if random.random() < 0.2]
        if items:
            yield sorted(items, key=lambda _: random.random())


def _pick(random: Random, choices: Sequence[str]) -> str:
    return choices[int(random.random() * len(choices))]
