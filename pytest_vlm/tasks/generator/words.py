"""What the pictures say. They are combined by chance, so language alone predicts no answer."""


def _split(words: str) -> tuple[str, ...]:
    return tuple(words.split())


ADJECTIVES = _split(
    "amber brave quiet frozen gentle hollow lucky narrow polite rapid rustic silent sunny tidy "
    "velvet wild wooden ancient curious dusty"
)
NOUNS = _split(
    "anchor basket candle dolphin engine falcon garden harbor island jacket kettle ladder meadow "
    "napkin orchard pencil rabbit saddle tunnel violin walnut window bridge castle"
)
VERBS = _split("follows carries paints greets hides finds lifts guards borrows repairs")
FIRST_NAMES = _split("Amara Bruno Chloe Dmitri Elena Farid Greta Hiro Ines Jonas Keira Mateo")
SURNAMES = _split("Okafor Lindgren Moreau Tanaka Petrov Haddad Novak Silva Brennan Kapoor Weber")
CITIES = _split("Oslo Porto Denver Osaka Lagos Quito Perth Turin Leeds Dakar Hanoi Calgary")
GOODS = _split("Bolts Cables Filters Gloves Hinges Lamps Magnets Pumps Ropes Tiles Valves Wheels")
FOODS = _split(
    "Bagel Coffee Tea Muffin Salad Soup Juice Cookie Sandwich Yogurt Brownie Lemonade Waffle Pasta"
)
