"""The English words that tell, in text with no tags, where a noun phrase starts and ends."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


POSSESSIVES = _words("my your his her its our their")
DEMONSTRATIVES = _words("this that these those")
SINGULAR_DETERMINERS = _words("a an another every each")
DETERMINERS = POSSESSIVES | DEMONSTRATIVES | SINGULAR_DETERMINERS | _words("the some any no")
PREDETERMINERS = _words("all both half such")

BE = _words("am is are was were be been being 're 'm")
MODALS = _words(
    """do does did can could may might must shall should will would ca wo sha 'll 'd n't don didn
    doesn won couldn wouldn shouldn"""
)
AUXILIARIES = (
    BE | MODALS | _words("have has had having 've ought isn aren wasn weren haven hasn hadn")
)
# In "make her look at", a bare verb follows an object.
CAUSATIVES = _words(
    "let lets make makes made making help helps helped see saw seen watch watched hear heard"
)
PREPOSITIONS = _words(
    """aboard about above across after against along alongside amid among amongst around as at
    before behind below beneath beside besides between beyond by concerning despite down during
    except following for from in including inside into like near of off on onto opposite out
    outside over past per regarding since through throughout till to toward towards under unlike
    until unto up upon versus via with within without"""
)
PRONOUNS = _words(
    """i you he she it we they me him us them myself yourself himself herself itself ourselves
    yourselves themselves oneself who whom whose which what whatever whoever someone somebody
    something anyone anybody anything everyone everybody everything nobody nothing none mine
    yours hers ours theirs u"""
)
CONJUNCTIONS = _words(
    """and or but nor so yet because although though while whilst whereas if unless whether when
    whenever where wherever why how than once plus either neither"""
)
ADVERBS = _words(
    """abroad again ago ahead almost alone already also altogether always anymore anyway anywhere
    apart aside away awhile downstairs else enough etc even ever everywhere forever here however
    indeed indoors instead just later maybe meanwhile never not now nowadays nowhere often
    outdoors overnight perhaps please seldom somehow someday sometime sometimes somewhere soon
    then there therefore thus today together tomorrow tonight twice upstairs yesterday"""
)
FUNCTION_WORDS = (
    DETERMINERS | AUXILIARIES | PREPOSITIONS | PRONOUNS | CONJUNCTIONS | ADVERBS | {"all", "both"}
)
# Function words that are content words straight after an article: "the past", "a can".
ALSO_CONTENT = _words("past can will mine outside inside opposite following above near upstairs")

DEGREES = _words("very too quite rather more most less least much somewhat")
NUMBERS = _words(
    """two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty hundred thousand million billion"""
)
ADJECTIVES = NUMBERS | _words(
    """able afraid alive asleep available bad best better big bigger biggest black blue brief
    bright brown busy certain cheap clean clear close closer common complete complex correct
    critical current dark dead deep deeper different difficult dirty dry due early easier easy
    elderly empty entire extra fair false fast faster few final fine first foreign former free
    fresh friendly full funny further general good gray great greater green happy hard harder
    heavy high higher honest hot huge important large larger last late latest latter likely little
    local lonely long longer loud lovely low lower main major many medical natural necessary new
    next nice odd old older online only open other own particular personal political poor
    possible present pretty private proper quick quiet ready real recent red rich right sad same
    second several sharp short sick silly similar simple single slow small smaller social soft
    special specific still straight strange strong stupid such sudden sure tall terrible third
    tiny tough true ugly unknown usual various warm well wet white whole wide wild worse worst
    upper worth wrong yellow young younger daily weekly monthly ancient angry awful broad
    calm cool crazy decent excellent expensive fat fierce grand hungry interesting modern narrow
    perfect popular rare rough safe severe smart smooth steady steep sweet thick thin vast weak"""
)
# A bare form after one of these is a noun even with no determiner: "great care for".
BEFORE_NOUNS = _words("good great special proper medical close closer quick brief careful")
ADJECTIVE_NOUNS = _words("present right second well dark green")
# Nouns that are as often adjectives before another noun, and adverbs after one.
WEAK_NOUNS = _words("back home front top cold light public future")

# Forms that are seldom nouns. After a noun they start the predicate or a clause.
VERBS = _words(
    """appear appears ask asks ate became become becomes began begin begins bought bring brings
    broke broken brought built came caught chosen come comes depend depends done drawn eat fell
    felt find finds found gave get gets give given gives go goes gone got gotten grew grow grown
    happen happens hear heard held helps hung include includes keep keeps kept knew know known
    knows laid learn led left let lies lost made make makes meant met paid put ran read require
    requires said sang sat saw say says see seem seems seen sees sell send sent shown sing sings
    sold speak speaks spent spoke spoken stood take taken takes taught tell tells think thinks
    threw thrown told took understand want wants went wore worn write writes written wrote"""
)
NOUNS_IN_LY = _words(
    "ally anomaly assembly belly bully butterfly family fly italy jelly july lily monopoly "
    "rally reply supply"
)
NOUNS_IN_ING = _words(
    """beginning briefing building ceiling clothing drawing earring ending engineering evening
    hanging feeling funding hearing housing listing manufacturing marketing meaning meeting morning
    offering opening painting planning posting pricing processing programming rating recording
    setting shopping sibling spelling spending training understanding warning wedding"""
)
PLURALS = _words("people children men women feet teeth mice police")
# They end like a plural, but often stand before the head: "the sports page".
NOUNS_IN_S = _words(
    "news sports sales arms savings series species gas christmas physics mathematics economics"
)

TIMES = _words(
    """morning afternoon evening night day week weekend month year time moment minute hour spring
    summer autumn fall winter monday tuesday wednesday thursday friday saturday sunday mornings
    nights days weeks months years times minutes hours"""
)
AMOUNTS = _words("bit lot little while tad")
# "Look up the road" and "turn down a lane" have prepositions.
PATHS = _words(
    "street road lane alley path hill slope stairs staircase river valley hall corridor aisle "
    "chimney driveway"
)
MOTIONS = _words("look turn go come run walk move head")
REPORTS = _words("find work turn point figure make")
# What makes a noun of the next word: "health care for", "phone call on".
COMPOUNDS = {
    "care": _words("health child day take takes took taken taking home nursing foster patient"),
    "call": _words("phone telephone conference house roll"),
    "deal": _words("business trade peace book record plea package"),
    "hand": _words("left right one both with had have has"),
}
