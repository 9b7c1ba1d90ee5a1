"""The forms of an English verb."""

import re

# A verb, then its past forms. Regular ones are listed where they are also in use.
_IRREGULAR_TABLE = """
arise arose arisen, awake awoke awoken, be was were been, bear bore borne born, beat beat beaten,
become became become, begin began begun, bend bent, bet bet betted, bid bid bade bidden,
bind bound, bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred,
bring brought, build built, burn burnt burned, burst burst, bust bust busted, buy bought,
cast cast, catch caught, choose chose chosen, cling clung, come came come, cost cost costed,
creep crept, cut cut, deal dealt, dig dug, dive dove dived, do did done, draw drew drawn,
dream dreamt dreamed, drink drank drunk, drive drove driven, dwell dwelt dwelled, eat ate eaten,
fall fell fallen, feed fed, feel felt, fight fought, find found, fit fit fitted, flee fled,
fling flung, fly flew flown, forbid forbade forbidden, forsake forsook forsaken,
freeze froze frozen, get got gotten, give gave given, go went gone, grind ground, grow grew grown,
hang hung hanged, have had, hear heard, hew hewed hewn, hide hid hidden, hit hit, hold held,
hurt hurt, keep kept, kneel knelt kneeled, knit knit knitted, know knew known, lay laid, lead led,
lean leant leaned, leap leapt leaped, learn learnt learned, leave left, lend lent, let let,
lie lay lain lied, light lit lighted, lose lost, make made, mean meant, meet met, mow mowed mown,
pay paid, plead pled pleaded, prove proved proven, put put, quit quit quitted, read read, rid rid,
ride rode ridden, ring rang rung, rise rose risen, run ran run, saw sawed sawn, say said,
see saw seen, seek sought, sell sold, send sent, set set, sew sewed sewn, shake shook shaken,
shear sheared shorn, shed shed, shine shone shined, shoot shot, show showed shown,
shrink shrank shrunk, shut shut, sing sang sung, sink sank sunk, sit sat, slay slew slain,
sleep slept, slide slid, sling slung, slink slunk, slit slit, smell smelt smelled,
sneak snuck sneaked, sow sowed sown, speak spoke spoken, speed sped speeded, spell spelt spelled,
spend spent, spill spilt spilled, spin spun, spit spat spit, split split, spoil spoilt spoiled,
spread spread, spring sprang sprung, stand stood, steal stole stolen, stick stuck, sting stung,
stink stank stunk, strew strewed strewn, stride strode stridden, strike struck stricken,
string strung, strive strove striven strived, swear swore sworn, sweep swept,
swell swelled swollen, swim swam swum, swing swung, take took taken, teach taught, tear tore torn,
tell told, think thought, throw threw thrown, thrust thrust, tread trod trodden,
wake woke woken waked, wear wore worn, weave wove woven weaved, wed wed wedded, weep wept,
wet wet wetted, win won, wind wound, wring wrung, write wrote written
"""
_IRREGULAR = {verb: past for verb, *past in map(str.split, _IRREGULAR_TABLE.split(","))}
_PRESENT = {"be": {"am", "is", "are"}, "have": {"has"}}
_PREFIXES = ("be", "for", "fore", "mis", "out", "over", "par", "re", "un", "under", "up", "with")


def forms(verb: str) -> frozenset[str]:
    """The verb itself, its -s and -ing forms, its past tense and its past participle."""
    stems = _stems(verb)
    past = {verb[:-1] + "ied"} if _consonant_y(verb) else {stem + "ed" for stem in stems}
    if verb in _IRREGULAR:
        past = set(_IRREGULAR[verb])
    else:
        # The regular forms stay, since "behave" and "relay" only look like compounds.
        for prefix in filter(verb.startswith, _PREFIXES):
            past |= {prefix + form for form in _IRREGULAR.get(verb[len(prefix) :], [])}
    if verb.endswith("ie"):
        stems = {verb[:-2] + "y"}
    elif verb == "be" or verb.endswith(("ee", "oe", "ye")):
        stems = {verb}
    return frozenset({verb} | _present(verb) | past | {stem + "ing" for stem in stems})


def _consonant_y(verb: str) -> bool:
    return bool(re.search("[^aeiou]y$", verb))


def _present(verb: str) -> set[str]:
    if verb in _PRESENT:
        return _PRESENT[verb]
    if _consonant_y(verb):
        return {verb[:-1] + "ies"}
    return {verb + ("es" if re.search("([sxz]|[cs]h|[^aeiou]o)$", verb) else "s")}


def _stems(verb: str) -> set[str]:
    """What -ed and -ing are added to."""
    if verb.endswith("e"):
        return {verb[:-1]}
    if verb.endswith("ic"):
        return {verb + "k"}
    if re.fullmatch("(?:[^aeiou]*|s?qu)[aeiou][^aeiouwxy]", verb):
        return {verb + verb[-1]}
    # In a longer verb, doubling depends on stress and on the country: both spellings count.
    if re.search("(?:[^aeiou]|qu)[aeiou][^aeiouwxy]$|[iu][ae]l$", verb):
        return {verb, verb + verb[-1]}
    return {verb}
