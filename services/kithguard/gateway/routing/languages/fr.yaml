# French. Model-written.
_markers: un une le la les de du des avec dans et qui pour son sa ses au aux sur en sans femme homme personne est
_own words: son costume
grammar not: sans; pas; ni; jamais; aucun*; au lieu; sauf
grammar or: ou; ni
grammar article: un; une; de; d
grammar for: pour; (adapté*|accessible*|sensibilisation) (à|au|aux)
blind: aveugle; aveugles; cécité; non voyant*; nonvoyant*
except blind: >-
  (à l'|en |double )aveugle; (point|mur|fenêtre|confiance|foi|dégustation|test|chat|chien) aveugle; (amour|justice) (|est|rend) aveugle
deafblind: sourdaveugle*; surdicécité
low vision: malvoyan*; mal voyant*; basse vision
visually impaired: (déficien*|handicap*) visuel*
sight loss: (perdu|perd|perdant|perte de) (|la) (vue|vision)
cannot see: qui ne (voit|voient) (pas|plus); qui ne peut (pas|plus) voir
retinitis pigmentosa: rétinite
macular degeneration: dégénérescence maculaire; dmla
white cane: canne* blanche*
guide dog: chien* guide*
screen reader: lecteur d'écran
dwarfism: nanisme
short stature: de petite taille
except short stature: (chien*|chat*|voiture*|maison*|arbre*|objet*|animal|animaux|meuble*|plante*|sac|table|oiseau*|poisson*|appartement|cuisine) (|<any>) de petite taille
achondroplasia: achondroplas*
dwarf: nain!; naine; nains; naines
except dwarf: (planète*|étoile*|galaxie*|lapin*|hamster*|chèvre*|arbre*|pommier*|palmier*|caniche|spitz) nain*; naine (blanche|rouge|brune); nain* de jardin
fantasy setting: forgeron; hache; guerri(er|ère); donjon*; taverne; blanche neige; sept nains; seigneur des anneaux; armure
child: enfant; enfants; fillette; petite fille; garçon; garçons; bambin; gamin
except child: (livre|livres) pour enfants; comme un enfant
son: fils
daughter: fille
with a child: (son|sa|ses|leur) (fils|fille|enfant*|bébé); (avec|et) (un|des) (enfant*|bébé)
adult: adulte; adultes; âgé; âgée
person: personne; personnes; gens
woman: femme; femmes; dame
man: homme; hommes; monsieur
father: père
mother: mère; maman
teacher: enseignant*; professeur*; institut(eur|rice); maîtresse
doctor: médecin
nurse: infirmi(er|ère)
wizard: sorci(er|ère); magicien*
elf: elfe; elfes
fairy: fée
gnome: lutin*
knight: chevalier
costume: déguis*
actor: acteur*; actrice*; comédien*
comedian: humoriste
musician: musicien*; chanteu(r|se); guitariste; pianiste; jouant (du|de la) (piano|guitare|violon)
dancer: danseu(r|se)
performer: sur scène
circus: cirque
blindfold: yeux bandés; bandeau sur les yeux; un bandeau
sleepshades: masque (de sommeil|de nuit|occultant)
blind football: cécifoot
walking stick: canne en bois; bâton de (marche|randonnée)
inanimate thing: cuisine; salle de bain*; maison; meuble*; chaise; bureau; voiture; affiche; panneau; livre; vêtement*; porte
sign of a person: elle; il; lisant; utilisant; assis; assise; main; mains; avec (une|sa|un|son) (canne|chien)
wheelchair: fauteuil* roulant*
hearing aid: (appareil|prothèse) auditi*
deaf: sourd(|e|s|es); surdité; malentendant*
