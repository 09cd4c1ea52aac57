# Dutch. Model-written.
_markers: een de het met in en op van voor zonder die zijn haar aan bij vrouw man is
_own words: elf
grammar not: zonder; geen; niet; nooit; in plaats van
grammar or: noch
grammar article: een
grammar for: voor
blind: blinde; blinden; blindheid
except blind: blinde (vlek|muur|paniek|darm|woede|vink); liefde (is|maakt) blind
deafblind: doofblind*
low vision: slechtziend*
visually impaired: visue(le|el) (beperk*|handicap|gehandicapt*)
sight loss: (zicht|gezichtsvermogen) (|is|heeft) (verloren|verloor|kwijt)
white cane: witte stok; blindenstok; taststok; blindengeleidestok
guide dog: geleidehond*; blindengeleidehond*
dwarfism: dwerggroei; groeistoornis
little person: kleine mensen; klein persoon
short stature: (kleine|korte) (gestalte|lichaamslengte)
slurs for little person: lilliputter*
dwarf: dwerg; dwergen
except dwarf: (witte|rode|bruine) dwerg
fantasy setting: smid; bijl; draak; krijger; sneeuwwitje; zeven dwergen; sprookje*
child: kind; kinderen; kindje; peuter; kleuter; meisje; jongen; jongetje
son: zoon; zoontje
daughter: dochter*
with a child: (zijn|haar|hun) (zoon*|dochter*|kind*|baby); met (|een) kind*
adult: volwassen*
person: persoon; mensen
woman: vrouw; vrouwen
man: man; mannen
father: vader
mother: moeder
teacher: leraar; lerares; leerkracht; juf
doctor: dokter
nurse: verpleegkundige; verpleegster
wizard: tovenaar; heks
gnome: kabouter*
knight: ridder
costume: kostuum; verkleed
comedian: komiek; cabaretier*
musician: muzikant*; zanger*; gitarist*
dancer: danser*
performer: op (het|een) podium
blindfold: blinddoek*; geblinddoekt*
sleepshades: slaapmasker
walking stick: wandelstok
inanimate thing: keuken; badkamer; huis; meubel*; stoel; tafel; boek; kleding; deur
sign of a person: hij; zij; leest; zit; portret; handen
wheelchair: rolstoel*
hearing aid: gehoorapparaat; hoortoestel
deaf: doof; dove; slechthorend*
