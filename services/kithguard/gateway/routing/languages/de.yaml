# German. Model-written.
_markers: ein eine einer einem einen der die das dem den mit im und auf für von ohne ist beim am zum frau mann sein ihr ihre
_own words: elf
grammar not: ohne; kein(|e|er|en|em); nicht; nie; statt; anstatt; weder; außer
grammar not after: nicht
grammar or: oder; noch
grammar article: ein(|e|en|em|er)
grammar for: für; über
blind: blind(e|er|es|en|em); blindheit; erblinde*; blinden(schule|verein|sport|heim)
except blind: blind(er|e|en|em) (fleck|passagier|kuh|wut|alarm|spiegel); blindes (vertrauen|huhn); liebe macht blind
deafblind: taubblind*
low vision: sehschwach*; sehschwäche; sehrest
visually impaired: sehbehinder*; sehbeeinträchtig*; sehgeschädig*; seheingeschränk*
sight loss: (augenlicht|sehkraft|sehvermögen) (verloren|verlor|verliert); (verlor|verliert) <any> augenlicht; sehverlust
cannot see: (nicht|nichts) (|mehr) sehen kann
macular degeneration: makuladegeneration
white cane: blindenstock*; langstock*; weiß(er|en|em) stock
guide dog: blindenhund*; blindenführhund*; blindenfuehrhund*; führhund*
braille: blindenschrift; braille(zeile|schrift); punktschrift
tactile paving: blindenleit*
dwarfism: kleinwuchs*; kleinwuechs*; zwergwuchs*; minderwuchs*
slurs for little person: liliputaner*
skeletal dysplasia: skelettdysplasie
dwarf: zwerg; zwerge; zwergin; zwergen
except dwarf: (weiß*|rot*|braun*) zwerg*
fantasy setting: schmied*; axt; streitaxt; drache*; krieger*; schneewittchen; sieben zwerge*; herr der ringe; märchen*; rüstung; spitzhacke; zipfelmütze
child: kind; kinder; kindern; kleinkind*; mädchen; ein (|<any>) junge; schulkind*
except child: wie ein kind; ein <any> junge (frau|dame)
teenager: jugendliche*
son: sohn; söhne
daughter: tochter
with a child: (sein*|ihr*) (sohn|tochter|kind*|baby); (mit|und) (|ein|einem) (kind|kindern|baby)
adult: erwachsen*; paar; oma; opa
person: mensch; menschen; personen; leute
woman: frau; frauen
man: mann; männer; mannes
father: vater; vaters
mother: mutter
teacher: lehrer*; erzieher*
doctor: arzt; ärztin
nurse: krankenschwester; krankenpfleger*
wizard: zauber(er|in); hexe; magier*
elf: elfe; elfen
knight: ritter
costume: kostüm; verkleidet
actor: schauspieler*
comedian: komiker*; kabarettist*
musician: musiker*; sänger*; gitarrist*; spielt (gitarre|klavier|geige|schlagzeug)
dancer: tänzer*
performer: auf (der|einer) bühne
circus: zirkus*
blindfold: augenbinde*; verbundenen augen
sleepshades: schlafmaske; dunkelbrille; schlafbrille
blind football: blindenfußball*
walking stick: spazierstock; gehstock; wanderstock; holzstock
inanimate thing: küche; badezimmer; wohnung; haus; möbel; stuhl; tisch; schreibtisch; auto; plakat; schild; buch; kleidung; tür
sign of a person: sie; er; liest; sitzt; kocht; benutzt; porträt; hände; mit (|einem|ihrem|seinem) (blinden*|langstock)
wheelchair: rollstuhl*
hearing aid: hörgerät*
deaf: gehörlos*; taub; tauber; schwerhörig*
