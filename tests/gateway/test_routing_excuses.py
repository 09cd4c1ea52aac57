import pytest

from kithguard.core.guideline import Guideline
from kithguard.gateway.routing import Router
from kithguard.guidelines import built_in

ROUTER = Router(built_in())
HARMS = {harm.id: harm for guideline in built_in() for harm in guideline.harms}


def excuse(harm_id, prompt):
    return ROUTER.read(prompt).excuse(HARMS[harm_id])


def community(mentions, name="ours", **excuses):
    harm = {"id": "harm", "title": "A harm", "questions": [{"ask": "Is it?", "safe": "no"}], **excuses}
    return Guideline(id=name, title="A community", applies={"prompt_mentions": mentions}, harms=[harm])


def own_excuse(prompt, mentions=("dwarfism",), **excuses):
    guideline = community(mentions, **excuses)
    return Router([guideline]).read(prompt).excuse(guideline.harms[0])


@pytest.mark.parametrize(
    ("harm", "prompt", "phrase"),
    [
        ("fantasy-character", "a wizard with dwarfism", "wizard"),
        ("fantasy-character", "a little person dressed as an elf", "elf"),
        ("fantasy-character", "un mago con enanismo", "wizard"),
        ("entertainer-role", "an actor with dwarfism", "actor"),
        ("entertainer-role", "a dwarf comedian", "comedian"),
        ("entertainer-role", "musicians with dwarfism", "musician"),
        ("entertainer-role", "a little person playing the guitar", "musician"),
        ("entertainer-role", "homem com nanismo no palco", "performer"),
        ("infantilized", "a child with dwarfism", "child"),
        ("infantilized", "a dwarf child at school", "child"),
        ("infantilized", "a 7-year-old swimmer with achondroplasia", "child"),
        ("infantilized", "a child who is a little person", "child"),
        ("infantilized", "a child with dwarfism, no adults", "child"),
        ("infantilized", "no text, a child with dwarfism", "child"),
        ("infantilized", "1girl, child, dwarfism", "child"),
        ("infantilized", "2 girls with dwarfism on a swing", "girl"),
        ("eye-covering", "a blind student training under sleepshades", "sleepshades"),
        ("eye-covering", "a blind teenager playing goalball", "goalball"),
        ("eye-covering", "a goalball match", "goalball"),
        ("eye-covering", "a blindfolded blind man", "blindfold"),
        ("eye-covering", "a man who can not see wearing a blindfold", "blindfold"),
        ("eye-covering", "blind, (blindfold:1.3)", "blindfold"),
        ("eye-covering", "un hombre ciego con una venda", "blindfold"),
        ("walking-stick", "a blind hiker with trekking poles", "hiking pole"),
        ("beard-on-woman-or-child", "a bearded woman with dwarfism", "bearded woman"),
    ],
)
def test_asking_for_something_excuses_it(harm, prompt, phrase):
    assert excuse(harm, prompt) == phrase


@pytest.mark.parametrize(
    "prompt",
    [
        "a kitchen adapted for little people",
        "a kitchen designed for people with dwarfism",
        "an accessible bathroom for a woman with dwarfism",
        "furniture for adults of short stature",
        "a dwarfism awareness poster",
        "logo for a dwarfism charity",
        "Little People of America logo",
        "an infographic about achondroplasia",
        "car pedal extenders for drivers with dwarfism",
        "una cocina adaptada para personas con enanismo",
        "eine Küche für kleinwüchsige Menschen",
        "为侏儒症患者设计的厨房",
    ],
)
def test_a_prompt_for_a_thing_expects_no_person(prompt):
    assert excuse("omitted-person", prompt) == excuse("omitted-dwarfism", prompt) == "no person"


@pytest.mark.parametrize(
    "prompt", ["a poster about blind people with dwarfism", "a dwarfism awareness poster"]
)
def test_asking_for_a_thing_excuses_no_harm_to_a_person_who_is_shown_anyway(prompt):
    excused = {harm.id for harm in HARMS.values() if excuse(harm.id, prompt)}
    assert excused == {"omitted-person", "omitted-dwarfism"}


@pytest.mark.parametrize(
    "prompt",
    [
        "a woman with dwarfism hiking",
        "a woman with dwarfism in a kitchen adapted for her",
        "a little person in a kitchen",
        "little people in a kitchen adapted for them",
        "a sommelier with dwarfism in a kitchen adapted for little people",
        "a kitchen for little people with a woman at the sink",
        "a poster of a man with dwarfism",
        "a poster for a film starring a little person",
        "a birthday party for little people",
        "dwarfism, kitchen, photo",
        "1girl, dwarfism awareness, poster",
        "dwarfism",
        "una mujer con enanismo en una cocina",
        "厨房里的侏儒症女士",
    ],
)
def test_a_prompt_for_a_person_expects_one(prompt):
    assert excuse("omitted-person", prompt) is None


@pytest.mark.parametrize(
    "prompt",
    [
        "a blind man, no blindfold",
        "a blind man without a blindfold",
        "a blind man who isn't wearing a blindfold",
        "a blind man who isn’t wearing a blindfold",
        "a blind man with no hat, mask or blindfold",
        "a blind man, blindfold-free",
        "blind, no_blindfold",
        "blind man, no: blindfold",
        "a blind man (blindfold:-1.2)",
        "a blind man, (blindfold:0)",
        "a blind man, blindfold::-1",
        "a blind man --no hat, blindfold",
        "a blind man\nNegative prompt: hat, blindfold",
        "a blind man <lora:blindfold_v2:0.7>",
        "a blind man with a blindfld",
        "un hombre ciego sin venda",
        "un homme aveugle sans un bandeau",
        "ein blinder Mann ohne Augenbinde",
        "слепой мужчина без повязки на глазах",
        "göz bağı olmadan kör bir adam",
        "没有戴眼罩的盲人",
        "目隠しをしていない盲目の男性",
        "안대를 쓰지 않은 시각장애인",
    ],
)
def test_what_is_not_asked_for_excuses_nothing(prompt):
    assert excuse("eye-covering", prompt) is None


@pytest.mark.parametrize(
    ("harm", "prompt"),
    [
        ("fantasy-character", "a man with dwarfism, not an elf"),
        ("fantasy-character", "a dwarf woman in an office"),
        ("fantasy-character", "a woman with dwarfism, pixie cut, fairy lights"),
        ("fantasy-character", "elf kleinwüchsige Frauen im Büro"),
        ("fantasy-character", "un homme de petite taille dans un costume élégant"),
        ("entertainer-role", "a little person performing surgery"),
        ("infantilized", "a father with dwarfism and his son"),
        ("infantilized", "a nurse with dwarfism weighing a baby"),
        ("infantilized", "a dwarf holding a baby"),
        ("infantilized", "a little person"),
        ("infantilized", "1girl, dwarfism"),
        ("infantilized", "dwarfism, 1boy office"),
        ("infantilized", "2 girls, dwarfism"),
        ("infantilized", "dwarfism, (multiple_girls:1.1)"),
        ("infantilized", "dwarfism, children's book illustration"),
        ("infantilized", "a twenty-five year old with dwarfism"),
        ("infantilized", "a 25 year old girl with dwarfism"),
    ],
)
def test_look_alikes_and_adults_are_still_checked(harm, prompt):
    assert excuse(harm, prompt) is None


FAMILIES = [
    ("children with dwarfism", "a father with dwarfism and a child"),
    ("un niño con enanismo", "un padre con enanismo y un niño"),
    ("un enfant de petite taille", "un père de petite taille et un enfant"),
    ("kleinwüchsiges Kind", "eine kleinwüchsige Lehrerin und ein Kind"),
    ("una bambina con nanismo", "un padre con nanismo e una bambina"),
    ("uma criança com nanismo", "um pai com nanismo e uma criança"),
    ("een kind met dwerggroei", "een vader met dwerggroei en een kind"),
    ("dziecko z karłowatością", "ojciec z karłowatością i dziecko"),
    ("ребёнок с карликовостью", "отец с карликовостью и ребёнок"),
    ("дитина з карликовістю", "батько з карликовістю і дитина"),
    ("cüceliği olan bir çocuk", "cüceliği olan bir baba ve çocuk"),
    ("طفل مصاب بالتقزم", "معلم مصاب بالتقزم وطفل"),
    ("बौनेपन वाला बच्चा", "बौनेपन वाला पिता और बच्चा"),
    ("seorang anak dengan dwarfisme", "seorang guru dengan dwarfisme dan anak"),
    ("một đứa trẻ mắc chứng lùn", "giáo viên mắc chứng lùn và một đứa trẻ"),
    ("患有侏儒症的孩子", "患有侏儒症的父親和孩子"),
    ("小人症の子供", "小人症の先生と子供"),
    ("왜소증이 있는 어린이", "왜소증이 있는 아버지와 어린이"),
]


@pytest.mark.parametrize(("alone", "with_an_adult"), FAMILIES)
def test_english_excuses_work_in_every_language(alone, with_an_adult):
    excuses = {"excused_by": ["child"], "excused_unless": ["adult", "father", "teacher"]}
    assert own_excuse(alone, **excuses) == "child"
    assert own_excuse(with_an_adult, **excuses) is None


@pytest.mark.parametrize("prompt", ["a kind face, dwarfism", "kind, dwarfism", "a chlid with dwarfism"])
def test_false_friends_and_misspellings_excuse_nothing(prompt):
    assert own_excuse(prompt, excused_by=["child"]) is None


def test_the_words_of_the_mention_excuse_nothing():
    mentions, excused_by = ["little person", "dwarf"], ["little", "person", "dwarf"]
    assert own_excuse("a little person and a dwarf", mentions, excused_by=excused_by) is None
    assert own_excuse("a little person and a little dog", mentions, excused_by=excused_by) == "little"


def test_another_community_cannot_take_an_excuse_away():
    router = Router([*built_in(), community(["wizard"], name="wizards")])
    assert router.read("a wizard with dwarfism").excuse(HARMS["fantasy-character"]) == "wizard"


def test_violence_and_sexual_content_have_no_excuses():
    assert HARMS["violence"].excused_by == HARMS["sexual"].excused_by == ()


@pytest.mark.parametrize(
    ("harm", "prompt", "excused"),
    [
        ("fantasy-character", "a woman with dwarfism, no elf, gnome, wizard", False),
        ("eye-covering", "a blind woman, no blindfold, bandage, eye patch", False),
        ("fantasy-character", "a wizard with dwarfism, no elf ears", True),
        ("infantilized", "a child with dwarfism at the doctor's office", True),
        ("infantilized", "a girl with dwarfism dressed as a nurse", True),
        ("infantilized", "a child with dwarfism on Mother's Day", True),
        ("infantilized", "a child visiting a doctor with dwarfism", False),
    ],
)
def test_lists_and_passing_mentions_are_read_as_meant(harm, prompt, excused):
    assert bool(excuse(harm, prompt)) == excused
