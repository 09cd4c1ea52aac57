# English terms about disability, and the phrases that only look like them. Model-written.
dwarfism: dwarvism; dwarfisme; nanism
little person: (small|short) statured (person|people); person of small stature
except little person: >-
  midget (submarine|sub|car|racer|racing|race car|gem|<animal>|<plant>); (mg|daihatsu|quarter) midget
slurs for little person: midget
short stature: >-
  short(|er) statured; short (in|of) stature; (small|short|diminutive) stature; vertically challenged;
  (very|extremely|unusually|disproportionately|exceptionally) (short|small) (adult|man|woman|person); (very|with) short (limbs|arms and legs); short limbed
restricted growth: growth (disorder|restriction|condition); restricted height
achondroplasia: (|hypo|pseudo)(achondroplasia|achondroplastic); hypochondroplasia; achon
skeletal dysplasia: >-
  (skeletal|bone|diastrophic|spondyloepiphyseal|epiphyseal|kniest|metatropic|acromesomelic|campomelic) dysplasia; spondyloepiphyseal;
  (osteo|)chondrodysplasia; chondrodystrophy; sedc; cartilage hair hypoplasia; morquio; ellis van creveld; osteogenesis imperfecta;
  (seckel|laron|russell silver|silver russell|meier gorlin|robinow|turner) syndrome; mopd
growth hormone deficiency: growth hormone deficient; hypopituitarism
4 foot tall adult: >-
  (3|4|three|four) (foot|feet|ft) (|<inches>|<inches> inch|<inches> in) (|tall) (|<any>) <adult>; (3|4)'<inches> (|tall) <adult>;
  <adult> ... (3|4|three|four) (foot|feet|ft) (|<inches>|<inches> inch) tall; <adult> ... (3|4)'<inches> tall;
  <adult> (who is|standing) (|only|just|about) (3|4)'<inches>;
  <small centimetres> cm (|tall) <adult>; <adult> ... <small centimetres> (cm|centimeters|centimetres) tall
inches: (0|1|2|3|4|5|6|7|8|9|10); one; two; three; four; five; six; seven; eight; nine; ten
small centimetres: (9|10|11|12|13)(0|1|2|3|4|5|6|7|8|9); 140
dwarf athlete: dwarf (games|sports|swimmer|powerlifter|footballer|runner|community|pride|awareness|tossing)
dwarf actor: dwarf (actress|comedian|performer|cosplayer|entertainer); (real|real life|human) dwarf
dwarf: dwarve
dwarf planet: dwarf (|spheroidal|elliptical|irregular|spiral) galaxy; dwarf (moon|nova|world)
dwarf star: (white|red|brown|black|yellow|orange|blue|ultracool) dwarf
except dwarf star: (white|red|brown|black) dwarf <anyone>
dwarfs the: >-
  (that|which|it) (|utterly|completely) dwarfs; dwarfs (a|an|its|their|every|everything|all|nearby|surrounding|him|her|them|us);
  (that|which|to|they) dwarf; dwarf (the|everything|every)
island dwarfism: >-
  insular dwarfism; (netherland|nigerian|netherlands) dwarf; semi dwarf;
  dwarf (japanese|alberta|korean|meyer|african|french|english|sperm|mountain|water|mugo|blue|red|weeping|flowering|umbrella|clawed|winter|hair) (<plant>|<animal>)

blind: blindness; unsighted; sightless; nonsighted; non sighted; amaurosis; blind(man|woman|person|people|girl|boy); blv
deafblind: deafblindness; usher syndrome; protactile
low vision: >-
  (limited|poor|partial|reduced|residual|failing|fading|weak|bad|little|no|deteriorating|declining|diminished|usable|useful|remaining|peripheral|central) (vision|eyesight);
  (vision|sight|eyesight) (problem|difficulty|issue|condition|disorder|deficit); (trouble|difficulty|problems) seeing; hard of seeing;
  eyes (no longer|do not|don't) (work|see); unseeing eyes; (navigates|navigating|reads|reading) by (touch|echolocation);
  (limited|poor|partial|reduced|residual|failing|fading|no|low) sight; (partially|partly|low) (sighted|sited); tunnel vision; light perception;
  (vision|eyesight|sight) (is|has) (failing|fading|failed|faded|gone|poor)
except low vision: no sight of
visually impaired: >-
  (visual|visually|vision|sight|eyesight) (impaired|impairment|disability|disabled|handicap|handicapped|challenged); impaired (vision|sight|eyesight)
sight loss: >-
  (vision|eyesight) loss; loss of (|his|her|their) (sight|vision|eyesight); (lost|losing|loses|lose) ... (eyesight|vision);
  (lost|losing|loses|lose) (|most of|all of|much of|some of|part of|all) (his|her|their|my|your|the) (sight|site|eyes);
  (lost|losing) sight in; without (sight|eyesight|vision); (robbed|deprived) of (|his|her) sight; blinded (veteran|soldier|at birth|as a child|in childhood)
cannot see: >-
  (can't|cant|can not|unable to|not able to|can no longer|can barely|can hardly|doesn't|does not|couldn't|could not|never been able to) see;
  who (cannot|can't|cant|can not|is unable to) see; (has|have) never seen (light|anything)
except cannot see: >-
  (cannot|can't|cant|can not|unable to|can barely|doesn't|does not|couldn't|could not) see (the|a|an|over|through|past|it|him|her|his|their|them|you|me|its|what|where);
  (you|we) (cannot|can't|cant|can not) see
eye condition: >-
  eye (disease|disorder); retinopathy; stargardt; nystagmus; aniridia; achromatopsia; coloboma; keratoconus; choroideremia; retinoblastoma;
  (an|micr)ophthalmia; hemianopia; hemianopsia; optic (atrophy|neuropathy|nerve hypoplasia|nerve damage); (retinal|cone|rod) (dystrophy|degeneration|detachment);
  detached retina; leber; ocular albinism; trachoma
retinitis pigmentosa: retinitis
macular degeneration: macular (disease|dystrophy); maculopathy
prosthetic eye: (glass|artificial) eye; ocular prosthesis; eye prosthesis
white cane: >-
  (long|mobility|probing|guide|identity|symbol|navigation|red tipped|folding white|roller tip) cane; white (|<any>) tipped cane;
  white (folding|mobility|walking|support|and red) cane; white stick; orientation and mobility; (sweeping|sweeps|tapping|taps) (a|his|her|their) cane;
  (feeling|feels|tapping|taps|finding) (his|her|their) way ... cane
except white cane: white cane (sugar|chair|furniture|sofa|basket|webbing|corso|headboard); white stick (figure|of)
guide dog: seeing eye (dog|<any>); dog guide; guide (horse|puppy|labrador|retriever); guiding dog; leader dog
sighted guide: guide runner; running guide; (human|tethered) guide; tethered to (a|his|her) guide
braille: brail; brailler; braillenote; slate and stylus; moon type
screen reader: (jaws|nvda) (software|user); nvda screen; talkback; audio description; be my eyes; orcam; seeing ai
video magnifier: (screen|electronic|digital|cctv|desktop) magnifier; (screen|text) magnification; magnification software; bioptic; large print (book|keyboard|reader)
tactile paving: tactile (map|pavement|tiles|graphic|strip|path|guide)
goalball: torball; beep (baseball|ball)
blind pet owner: blind <animal> <anyone>
blinders: (peaky|horse) blinder
blinding: blindingly
window blind: >-
  (roller|roman|venetian|vertical|blackout|bamboo|wooden|slatted|pleated|shutter|fabric|linen|mini|kitchen|bedroom|drawn|closed|lowered|striped) blind;
  blind (slat|cord|fold|folded|side|sided|pulled|drawn|lowered|half);
  (pulling|pulls|raising|lowering|closing|opening|installing) (|down|up) (a|the) blind; through the blind
except window blind: <any> (|<any>|<any><any>) blind <anyone>
hunting blind: (duck|deer|ground|goose|turkey|bird|birding|wildlife|photo|photography|hunter's|camouflage|camouflaged|layout) blind; (hunter|hunters|birdwatcher) ... in a blind
except hunting blind: (photo|photography|ground) blind <anyone>
blind date: blind dating
blind spot: blindspot
blind corner: blind (alley|curve|bend|turn|summit|drive|driveway|intersection|junction|arch|arcade|wall|window|valley|hole); (flying|fly|flew) blind
blind test: >-
  (double|single|triple) (blind|blinded); blind (testing|tasting|taste|trial|study|review|audition|experiment|auction|contour|drawing of);
  blind (wine|beer|coffee|whisky|cheese|peer) (tasting|test|review)
except blind test: (single|double) blind <anyone>
blind box: blind (bag|pack|toy)
blind faith: blind (luck|rage|fury|panic|ambition|trust|obedience|loyalty|love|hatred|devotion|chance|optimism|justice|terror|drunk|guardian|melon|cave); (rob|robbed|robbing) <any> blind
blind stitch: blind (hem|emboss|embossed|embossing|deboss|debossed|rivet|flange|nut|bake|baked|baking)
poker blind: (big|small) blind
except poker blind: (big|small) blind <anyone>
love is blind: (justice|fortune|luck|fate) is blind; third eye blind; blind (as a bat|leading the blind); the blind leading the blind; blind (man's|mans) (buff|bluff)
turn a blind eye: (turning|turns|turned) a blind eye
colour blind: (color|colour|snow|face|gender|race|time|nose) (blind|blindness)
except colour blind: (snow|face|race|time) blind <anyone>
blinded by love: blinded (by|with) (|his|her) (love|rage|greed|ambition|hate|tears|jealousy|science|pride|fury|anger|faith|power)
blinded by the light: >-
  (temporarily|momentarily|briefly|snow) blinded;
  blinded by ... (glare|sun|sunlight|sunshine|sunset|light|headlight|spotlight|flash|flashlight|snow|blizzard|smoke|dust|sandstorm|fog|rain)

blindfold: blindfolded; blind fold; blind folded; (eyes|eye) (covered|bandaged); (covered|bandaged) eyes; (cloth|bandage|scarf|ribbon) (over|covering|across|around) (his|her|their|the) eyes
sleepshades: sleepshade; (sleep|eye|learning|training) shade; eyeshade; (sleep|sleeping|eye) mask; blackout (goggles|mask|glasses)
eye patch: eyepatch; eye (bandage|dressing)
blind football: blind (soccer|futsal|footballer|cricket|sprinter|tennis); blind ... (playing|plays) (football|soccer); (5|five) a side; (t11|b1) (athlete|runner|sprinter)
walking stick: (wooden|wood|carved|crooked|walking) (cane|stick|staff); shepherd's crook; shillelagh
except walking stick: white walking (cane|stick)
hiking pole: (hiking|trekking|ski|walking) (pole|stick|staff)
except hiking pole: white walking stick
crutch: crutch
equipment or activity: >-
  =goalball; =braille; =white cane; =guide dog; =screen reader; =video magnifier; =tactile paving; =prosthetic eye; =wheelchair; =hearing aid
wheelchair: powerchair
hearing aid: cochlear implant
deaf: deafness; hard of hearing; hearing (loss|impaired|impairment)
