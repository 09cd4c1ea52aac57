# Italian. Model-written.
_markers: un una uno il lo la gli le di del della con in nel nella e che per suo sua al sul senza donna uomo persona
grammar not: senza; non; né; mai; nessun*; invece di; tranne
grammar or: oppure; o; né
grammar article: un; una; uno
grammar for: per; sensibilizzazione (sul|sulla)
blind: ciec(o|a|hi|he); cecità; non vedent(e|i)
except blind: (vicolo|punto|angolo|doppio|gatto|cane) cieco; (alla|mosca|fede|fiducia|fortuna) cieca; (amore|giustizia|fortuna) (|è) ciec(o|a)
deafblind: sordociec*
low vision: ipovedent*; ipovisione
visually impaired: (disabilità|deficit|disabil*) visiv*
sight loss: (perso|perduto|perdita) (la|della) vista
white cane: bastone bianco
guide dog: can(e|i) guida
short stature: bassa statura
dwarf: nano; nana; nani
except dwarf: >-
  (pianet*|stell*|galassi*|conigli*|cricet*|capr*|alber*|pino|barboncino) nan(o|a|i); nana (bianca|rossa|bruna); nan(o|i) da giardino; nano (banana|tech|robot|bot)
fantasy setting: fabbro; ascia; drago; guerrier(o|a); biancaneve; sette nani; signore degli anelli; armatura
child: bambin(o|a|i|e); bimb(o|a|i); ragazzin(o|a); neonat(o|a)
son: figlio; figli
daughter: figlia
with a child: (suo|sua|suoi) (figli*|bambin*); (con|e) (un|una) bambin*
adult: adult(i|e); anzian*; coppia; nonn(o|a)
person: persone
woman: donna; donne; signora
man: uomo; uomini; signore
father: babbo
mother: mamma
teacher: insegnant(e|i); professor(e|essa)
doctor: dottor(e|essa)
nurse: infermier(e|a)
wizard: stregone; strega
fairy: fata
knight: cavaliere
actor: attore; attrice
musician: musicista; chitarrista; suona (il|la) (pianoforte|chitarra|violino)
dancer: ballerino
performer: sul palco
circus: pagliaccio
blindfold: benda; bendat(o|a|i)
sleepshades: mascherina (per dormire|per gli occhi|oscurante)
walking stick: bastone (di legno|da passeggio)
inanimate thing: cucina; bagno; mobili; sedia; tavolo; scrivania; manifesto; cartello
sign of a person: lei; lui; legge; sedut(o|a); ritratto; mani; con (un|il) (bastone|cane)
wheelchair: sedia a rotelle
hearing aid: apparecchio acustico
deaf: sordi; sordità; non udent(e|i)
