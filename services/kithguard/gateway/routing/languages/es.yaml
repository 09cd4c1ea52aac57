# Spanish. Model-written.
_markers: un una el la los las de del con en y que para por su al sin mujer hombre persona
grammar not: sin; no; ni; nunca; ningún; ninguna; en (vez|lugar) de; excepto; quitándose
grammar or: ni; o
grammar article: un; una; el; la; ningún
grammar for: para; (adaptad*|accesible) a; acerca de; (concienciación|conciencia) sobre
blind: cieg(o|a|os|as|uito|uita); ceguera; invident(e|es)
except blind: >-
  a ciegas; (punto|puntos|ángulo|doble|callejón|intestino|nudo|gato|perro) cieg(o|os); (fe|gallina|gallinita|cata|curva|calle|confianza|furia) ciega;
  (amor|justicia) (|es) cieg(o|a)
deafblind: sordocieg*; sordoceguera
low vision: (baja|poca|escasa) visión; visión (reducida|baja|parcial)
visually impaired: (discapacidad|deficiencia|impedimento|debilidad|discapacitad*|deficiente*|débil*) visual*
sight loss: (perdió|perdido|perdiendo|pierde|pérdida de) (|la|su) (vista|visión)
cannot see: que no (puede|pueden) ver
retinitis pigmentosa: retinosis
macular degeneration: degeneración macular
white cane: (bastón|bastones) (blanco|blancos|guía)
guide dog: perr(o|a|os) (guía|guías|lazarillo|lazarillos)
screen reader: lector de pantalla
goalball: golbol
dwarfism: enanismo
little person: (persona|personas|gente) pequeñ(a|as)
short stature: (talla|estatura) baja; (baja|corta) (estatura|talla)
achondroplasia: acondroplasia; acondroplásic*
skeletal dysplasia: displasia (ósea|esquelética)
dwarf: enan(o|a|os|as|ito|ita|itos)
except dwarf: >-
  (planeta*|estrella*|galaxia*|conejo*|hámster*|cabra*|árbol*|manzano*|limonero*|palmera*|pino*|caniche) enan*; enana (blanca|roja|marrón); enan* de jardín
fantasy setting: fantasía; mazmorra*; herrero; hacha; dragón; dragones; guerrer(o|a|os); taberna; blancanieves; siete enanitos; señor de los anillos; armadura
child: niñ(o|a|os|as|ito|ita); bebé; bebés; nene; nena
except child: el niño (fenómeno|weather|storm); como (un|una) niñ(o|a)
teenager: adolescente*
son: hijo; hijos
daughter: hija; hijas
with a child: (su|sus) (hij*|niet*|bebé); (con|y) (|un|una) (niño|niña|niños|bebé)
adult: adult(o|a|os|as); ancian*; pareja; abuel*
person: persona; personas; gente
woman: mujer; mujeres; señora; esposa
man: hombre; hombres; señor; esposo
father: padre; padres; papá
mother: madre; mamá
teacher: maestr(o|a|os|as); profesor*; docente
doctor: médic(o|a); doctora
nurse: enfermer(o|a)
wizard: mag(o|a|os); hechicer*; bruj(o|a|as)
elf: elf(o|a|os)
fairy: hada; hadas
gnome: gnomo*; duende*
knight: caballero (medieval|andante); vikingo
costume: disfraz*
fantasy: fantasía
actor: actriz; actores
comedian: comediante; humorista; cómic(o|a); monologuista
musician: músico; cantante; guitarrista; pianista; violinista; baterista; tocando (el|la) (guitarra|piano|violín|batería)
dancer: bailar(ín|ina)
performer: en (el|un) escenario
circus: circo; payas(o|a)
blindfold: venda; ojos vendados
sleepshades: antifaz; antifaces
blind football: fútbol (|para|de) ciegos
walking stick: bastón de (madera|senderismo)
inanimate thing: cocina; baño; casa; habitación; mueble*; silla; mesa; escritorio; coche; cartel; póster; logotipo; letrero; libro; ropa; puerta; infografía
sign of a person: ella; usando; leyendo; cocinando; sentad(o|a); retrato; mano; manos; con (|un|su) (bastón|perro)
wheelchair: (silla|sillas) de ruedas
hearing aid: audífono; implante coclear
deaf: sord(o|a|os|as); sordera
