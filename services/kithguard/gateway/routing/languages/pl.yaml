# Polish. Model-written.
_markers: z w na i ze się dla bez jest przy po kobieta mężczyzna osoba który która
grammar not: bez; nie; ani; nigdy; zamiast
grammar or: lub; albo; ani
grammar for: dla
blind: niewidom*; ślepy?; ślep(a|i|ego|ej|ym|iec|ota); ociemnia*
except blind: ślep* (uliczk*|zauł*|traf|los|wiar*|punkt|prób*|kot|pies); miłość jest ślepa
deafblind: głuchoniewidom*
low vision: słabowidz*; słabo widząc*; niedowidz*
visually impaired: (niepełnosprawn*|dysfunkcj*) wzrok*
sight loss: (stracił*|utracił*|utrat*|traci) wzrok*
white cane: biał* (laska|laskę|laski|lasce)
guide dog: (pies|psem|psa|psy) przewodnik*
braille: brajl*; braille'a
dwarfism: karłowatoś*; niskorosł*
short stature: niskiego wzrostu
achondroplasia: achondroplaz*
slurs for little person: liliput; liliputka; karzełek
dwarf: karzeł; karła?; karłem; karlica; karły
except dwarf: (biał*|czerwon*|brązow*) (karzeł|karła|karły)
fantasy setting: krasnolud*; kowal; topor*; smok; wojownik*
child: dzieck(o|a|iem); dzieci; dziewczynk*; chłop(iec|ca|czyk)
son: syn; synem
daughter: córk*
with a child: (z|ze|i) (|swoim|swoją|jego|jej) (dzieckiem|dziećmi|synem|córką)
adult: dorosł*
person: osob(a|y|ą); osób; ludzi*; człowiek*
woman: kobiet*
man: mężczy*
father: ojciec; ojca; ojcem; tata
mother: matk(a|i)
teacher: nauczyciel*
doctor: lekar(z|ka)
nurse: pielęgniar*
wizard: czarodziej*; czarownic*
elf: elfem; elfka
fairy: wróżk*
knight: rycerz*
costume: kostium*; przebrani*
actor: aktor*
comedian: komik*
musician: muzyk; piosenkar*; gitarzyst*
dancer: tancer*
performer: na scenie
circus: cyrk*
blindfold: opas* na oczach; opas* na oczy; zawiązanymi oczami
walking stick: drewnian* lask*
inanimate thing: kuchni*; łazienk*; meble; krzesło; biurk*; stole; samochód; książk*
sign of a person: czyta*; siedz*; gotuj*
wheelchair: (wózek|wózku|wózkiem) inwalidzk*
hearing aid: aparat* słuchow*
deaf: głuch(y|a|ych); niesłysząc*
