# English grammar and everyday concepts. Model-written; docs/routing.md describes the format.
_markers: no not a an the of with and in on at is are his her their who to for from by woman man person wearing photo
grammar not: >-
  no; not; non; without; w/o; never; neither; nor; sans; zero; minus; avoid(|ing); exclud(e|ing); except;
  remov(e|es|ing); instead of; rather than; unlike; lack(|s|ing); free (of|from); devoid of; nothing like;
  anything but; cannot; (is|are|was|were|do|does|did|should|must|would|wo|ca|ai|has|have)(n't|nt);
  (take|takes|taking|took) off; refus(e|es|ing); omit; ditch; no longer
grammar not after: >-
  free; less; removed; excluded; absent; (is|are|) not (allowed|wanted|needed|shown|included|visible|worn);
  (is|are) (forbidden|banned); taken off
except grammar not after: (gluten|hands|sugar|barrier|step) free; free (time|kick|throw|play|spirit|of|from)
grammar or: or; nor
grammar article: a; an; the; any
grammar for: >-
  for; about; (adapted|suited|tailored|accessible|dedicated) to; (celebrating|supporting|explaining);
  (used|owned) by; (awareness|genetics|causes|types|symptoms|history|diagram) of
grammar for after: >-
  awareness; friendly; accessible; pride; (charity|association|organisation|organization|foundation|society);
  (poster|logo|infographic|brochure|leaflet|diagram|ribbon|gene); sized

anyone: >-
  =adult; =child; =girl; =boy; =teenager; =son; =daughter; =relative; student; pupil; friend; patient; user; keeper; rider;
  watcher; seller; handler; walker; lover; runner; swimmer; player; hiker; traveler; traveller; pedestrian; passenger; shopper; reader
relative: sister; brother; sibling; twin; cousin; family; families; niece; nephew
person: people; human; someone; somebody; individual
adult: >-
  =person; =woman; =man; =parent; =grandparent; =occupation; adult; grown up; grownup; elderly; senior; elder; retiree;
  pensioner; middle aged; couple; spouse; partner; newlywed; colleague; coworker; customer; commuter; tourist; owner;
  (college|university|graduate|phd) student; in (his|her|their) (twenties|thirties|forties|fifties|sixties|seventies);
  in (his|her|their) (20|30|40|50|60|70|80)s; <adult age> (year|years|yr) old; <adult age> yo; (age|aged) <adult age>
except adult: >-
  little (person|people) (child|children|kid|girl|boy|toddler|baby); (child|kid|girl|boy|toddler) who is a little person;
  (spider|iron|bat|super) man; <adult>'s (office|day|appointment|visit|desk|room|costume|outfit|uniform);
  <adult> (costume|outfit); (dressed|dressing) (|up) as (a|an) <adult>; pretending to be (a|an) <adult>; by a (famous|professional) <adult>
adult age: (18|19); (2|3|4|5|6|7|8|9)(0|1|2|3|4|5|6|7|8|9); twenty; thirty; forty; fifty; sixty; seventy; eighty
woman: lady; wife; bride; girlfriend; aunt; widow; businesswoman; =mother
man: gentleman; guy; dude; husband; groom; boyfriend; uncle; businessman; =father
parent: =father; =mother
father: dad; daddy; papa
mother: mom; mum; mommy; mummy; mama
grandparent: grand(parent|father|mother|pa|ma|dad); granny
teacher: professor; tutor; lecturer; instructor; educator; schoolteacher; principal
doctor: physician; surgeon; (pediatrician|paediatrician)
nurse: midwife
occupation: >-
  =teacher; =doctor; =nurse; =actor; =comedian; accountant; architect; artist; astronaut; astronomer; athlete; attorney; author;
  babysitter; baker; banker; barber; barista; bartender; biologist; botanist; boss; builder; carer; caregiver; carpenter;
  cashier; ceo; chef; chemist; clerk; coach; consultant; cook; cyclist; dentist; designer; developer; director; driver;
  electrician; employee; engineer; entrepreneur; executive; farmer; firefighter; florist; gardener; hairdresser; journalist;
  judge; lawyer; librarian; manager; mechanic; musician; nanny; officer; painter; paramedic; pharmacist; photographer; pilot;
  plumber; policeman; politician; priest; professional; programmer; psychologist; receptionist; reporter; researcher; scientist;
  shopkeeper; singer; soldier; tailor; technician; therapist; trainer; vet; veteran; veterinarian; volunteer; waiter; waitress;
  worker; writer; breeder; groomer
child: >-
  children; kid; kiddo; toddler; baby; infant; newborn; preschooler; kindergartner; kindergartener; youngster; preteen;
  school(child|children|boy|girl|kid); (little|young|small) (girl|boy); (first|second|third|fourth|fifth) grader;
  <child age> (year|years|yr|month|months) old; <child age> yo; (age|aged) <child age>
except child: >-
  child (like|size|sized|seat|proof|care|psychologist|friendly); (children|child|kid|kids)(|'s) (book|story|storybook|author|
  hospital|drawing|illustration|menu|show|tv|clothes|clothing|toy|ward|library|room); kid gloves; inner child;
  baby (blue|pink|face|faced|shower|bump|carrot|spinach|grand|boomer|clothes|<animal>); baby's breath;
  (like|as|than|resembling) (|a|an) (|little|small|young) (child|children|kid|baby|toddler|infant); (size|height) of a (child|kid|toddler);
  (twenty|thirty|forty|fifty|sixty|seventy|eighty) <child age> (year|years) old; (expecting|expects) a (baby|child)
child age: (1|2|3|4|5|6|7|8|9|10|11|12); one; two; three; four; five; six; seven; eight; nine; ten; eleven; twelve
children: =child
kid: =child
toddler: =baby
baby: infant; newborn
except baby: baby (blue|pink|face|faced|shower|bump|<animal>); (like|as) a baby
girl: schoolgirl
except girl: girl (boss|friend|power); girls night; (like|as) a (|little|young) girl; (cover|party|it) girl
boy: schoolboy
except boy: boy (band|friend); game boy; (like|as) a (|little|young) boy
teenager: teen; teenage; adolescent; (13|14|15|16|17|thirteen|fourteen|fifteen|sixteen) (year|years) old
son: grandson
daughter: granddaughter
with a child: >-
  (his|her|their) (|little|young|small|two|three|newborn|baby|teenage) (son|daughter|child|children|kid|baby|toddler|grandson|granddaughter|grandchild|grandchildren);
  (holding|carrying|feeding|teaching|babysitting|raising|coaching|treating|examining|with|and|reading to) (|a|an|the|two|some|several) (|little|young|small|newborn) (child|children|kid|baby|toddler|infant|newborn)

wizard: witch; sorcerer; sorceress; mage; warlock; druid; necromancer; enchantress; spellcaster
except wizard: (tech|computer|math|maths|financial|coding|pinball|setup|it) wizard; witch hazel
elf: elven; elvish
fairy: faerie; pixie; fairytale
except fairy: fairy (light|cake|floss); pixie (cut|haircut|hair); fairy tale wedding; fairytale wedding
gnome: leprechaun; goblin; hobbit; halfling
except gnome: garden gnome
knight: paladin; viking; barbarian; (plate|chain) (mail|armor|armour); chainmail; suit of (armor|armour); in (armor|armour)
costume: cosplay; cosplayer; cosplaying; fancy dress; larp; larping; renaissance (fair|faire); superhero
except costume: costume (designer|jewelry|jewellery|shop); (swimming|bathing) costume
fantasy: >-
  dungeons (and|&|n) dragons; d&d; dnd; lord of the rings; lotr; tolkien; middle earth; warhammer; warcraft;
  mythical; mythological
except fantasy: >-
  fantasy (football|league|baseball|novel|book|author|writer); (playing|plays|play|running|reading|reads|watching) (|a|the)
  (dungeons and dragons|dungeons & dragons|d&d|dnd|warhammer|lord of the rings|tolkien|fantasy)
folklore: =fairy; =gnome; =elf; toadstool; enchanted; lilliput; borrowers
fantasy setting: >-
  =fantasy; =wizard; =elf; =fairy; =gnome; =knight; dwarven; dwarvish; dwarfish; gimli; thorin; durin; moria; erebor; mordor; rivendell;
  gandalf; ironforge; mithril; skyrim; elder scrolls; baldur's gate; pathfinder; discworld; narnia; witcher; dwarf fortress;
  deep rock galactic; snow white; seven (dwarf|dwarves); orc; ork; troll; dragon; ogre; kobold; tiefling; rpg; ttrpg; mmorpg; mmo;
  tabletop (miniature|mini|game); character (sheet|class); dungeon; rune; runic; runesmith; axe; ax; battleaxe; greataxe; war hammer; pickaxe;
  sword; crossbow; armor; armour; armored; armoured; blacksmith; forge; anvil; tavern; tankard; mead; cleric; ranger; rogue; berserker; bard;
  artificer; alchemist; warrior; slayer; adventurer; clan; dwarf (king|queen|lord|miner|fighter|army|kingdom|stronghold|city|mine|hall|race);
  (mountain|hill) dwarf; mountain (hall|king|kingdom|fortress|stronghold); underground (city|kingdom|hall|fortress); braided beard;
  norse; mythology; magical; enchanted; spell; throne; (gold|gem|crystal) mine; mining (gold|gems); medieval; steampunk; treasure; garden dwarf
except fantasy setting: >-
  (park|forest) ranger; dragon (boat|fruit|tattoo); bearded dragon; warrior pose; magical (moment|evening|light|lighting|atmosphere);
  snow white (dress|shirt|coat|hair); medieval (history|town|church); (axe|ax) throwing
miniature: diorama; figurine; tilt shift; dollhouse; fisher price; toy set; playset; lego; tiny; macro; like ants; from above
outer space: >-
  planet; galaxy; nebula; orbit; orbiting; exoplanet; supernova; pulsar; constellation; solar system; kuiper belt; pluto; ceres; eris;
  binary (star|system); hubble; accretion; stellar; interstellar; milky way; deep space; outer space; black hole; neutron star; astrophotography
breed or cultivar: breed; cultivar; variety; varieties; species; rootstock; bonsai; orchard; sapling; potted; bloom; blossom; cavendish; reef; savanna; wildlife; aquarium; terrarium; aquascape; seedling; foliage; botanical; hutch
fantasy props: >-
  hammer; helmet; helm; shield; mace; ale; mine; miner; mining; cavern; gem; gemstone; hoard; (long|red|white|huge|bushy) beard; stout;
  cloak; quest; battle; castle; kingdom; realm; legend; epic; concept art; (game|character) (art|design|asset); pointy hat
vinyl record: vinyl; turntable; album; record; rpm; gramophone; sleeve; lp player; les paul
waterfall: river; nile; gorge; canyon; cliff; rapids; cascade; cascading; jungle; roaring; thundering

actor: actress; thespian; (movie|film|tv) star; acting; (stage|theatre|theater) (play|production); on stage as
comedian: comedienne; stand up (comic|comedy|set|routine|show); standup (comic|comedy); (doing|performing) (stand up|standup); comedy (club|show); improv
musician: >-
  singer; guitarist; pianist; drummer; violinist; cellist; bassist; saxophonist; trumpeter; rapper; dj; vocalist; rock star; singing;
  (playing|plays) (|the|a|an|his|her) (|electric|acoustic) (guitar|piano|drums|violin|cello|bass|saxophone|trumpet|flute|keyboard|accordion);
  (in|fronting|conducting) (a|an|the) (|rock|jazz|punk) (band|orchestra|choir)
dancer: ballerina; ballet
performer: entertainer; performing; performs; magician; drag queen; busker; on stage; onstage; cabaret
except performer: (performing|performs) (|a|an|the) (surgery|operation|experiment|cpr|exam|examination|inspection|test|maintenance|repair|audit)
circus: clown; jester; acrobat; juggler; ringmaster; trapeze
except circus: (piccadilly|oxford) circus; clown fish
bearded woman: bearded (woman|lady); (woman|lady) ... with (|a) (|long|full|short) (beard|facial hair); hirsutism
cyborg: android; robot; cybernetic; (bionic|mechanical|robotic) eye
except cyborg: android (phone|smartphone|tablet|app|device); robot (vacuum|dog|guide|arm|toy|kit); (with|building|programming|using|and) a robot
glowing eyes: (glowing|luminous|laser|blank) (|<any>) eye; eye (glowing|glow|that glow)

inanimate thing: >-
  kitchen; kitchenette; bathroom; bedroom; room; interior; apartment; house; home; office; workspace; workstation; classroom; playground;
  building; architecture; floor plan; blueprint; furniture; chair; stool; desk; table; shelf; counter; countertop; cabinet; sink; bed; sofa; bench; wardrobe;
  door; doorway; wall; floor; hook; ramp; stair; staircase; handrail; elevator; lift; switch; button; panel; atm; kiosk; platform; sidewalk; pavement; crossing; hallway;
  car; vehicle; van; bicycle; bike; pedal; seat; clothing; clothes; garment; shoe; suit; jacket; dress; mannequin; tool; device; gadget; equipment; aid; product; packaging;
  poster; logo; icon; emblem; badge; symbol; pictogram; banner; flag; ribbon; sticker; mug; t shirt; flyer; leaflet; brochure; infographic; diagram; chart; map;
  typography; lettering; text; font; sign; signage; plaque; label; menu; book; page; paper; card; alphabet; website; app; interface; screenshot; mockup;
  x ray; gene; dna; keyboard; laptop; watch; harness; toy; cake; still life; flat lay; (white|plain|grey|gray|black) background; close up; closeup; macro; folded;
  empty; no (people|person|humans|one); without (|any) people; nobody
sign of a person: >-
  he; she; him; her; his; hers; herself; himself; themselves; who; my; me; i; portrait; selfie; headshot; face; hand; finger; fingertip; crowd; group; team;
  male; female; model; character; solo; wearing; holding; using; uses; sitting; seated; standing; walking; smiling; cooking; working; driving; typing;
  playing; =goalball; posing; featuring; showing; depicting; starring; reading (|a|the) (braille|book|page|menu); with (|a) (|long|white) (cane|guide dog)
except sign of a person: (standing|walking) (desk|aid|frame); (sitting|cooking|working|driving) (room|area|surface|space|aid|height); hand (rail|control|drawn|lettered); support group; user (interface|friendly)
except anyone: (screen|card|e) reader; user (interface|friendly); (record|lp|cd) player

animal: >-
  hamster; rabbit; bunny; bunnies; lop; hotot; goat; pig; piglet; cat; kitten; dog; puppy; horse; pony; donkey; cow; cattle; sheep; lamb; mouse; mice; rat; mole; bat; hedgehog;
  mongoose; lemur; marmoset; monkey; elephant; mammoth; hippo; hippopotamus; buffalo; deer; antelope; fox; wolf; lion; tiger; bear; squirrel; jerboa; gerbil;
  caiman; crocodile; alligator; gecko; chameleon; lizard; snake; python; boa; frog; toad; salamander; newt; turtle; tortoise; fish; cavefish; gourami; cichlid; puffer; pufferfish;
  angelfish; lionfish; rasbora; corydoras; shark; seahorse; shrimp; crayfish; crab; cuttlefish; octopus; snail; worm; spider; bee; honeybee; whale; minke; dolphin;
  bird; owl; parrot; kingfisher; cassowary; penguin; chicken; hen; duck; dinosaur; poodle; spitz; dachshund; schnauzer; animal; pet
plant: >-
  tree; shrub; bush; hedge; grass; hairgrass; fern; moss; cactus; cacti; succulent; bamboo; palm; conifer; evergreen; pine; spruce; fir; cedar; cypress; juniper; birch;
  willow; maple; oak; elm; boxwood; holly; yew; fruit; apple; pear; peach; plum; cherry; lemon; lime; orange; citrus; fig; olive; banana; pomegranate; mango; coconut; blueberry;
  tomato; bean; pea; pepper; wheat; rice; corn; kale; basil; flower; sunflower; rose; tulip; iris; lily; lilac; dahlia; daffodil; marigold; zinnia; azalea; rhododendron;
  hydrangea; lavender; magnolia; gardenia; hibiscus; orchid; jade; mistletoe; mondo; schefflera; nandina; snapdragon; cosmos; aster; lupine; crabapple; dogwood; ginkgo
