# Portuguese. Model-written.
_markers: um uma o os as de do da dos das com em no na e que para seu sua ao sem mulher homem pessoa
_own words: no
grammar not: sem; não; nem; nunca; nenhum*; em vez de; exceto
grammar or: ou; nem
grammar article: um; uma
grammar for: para; conscientização sobre
blind: ceg(o|a|os|as|uinho|uinha)!; cegueira; invisua(l|is)
except blind: às cegas; (ponto|duplo|nó|voo|teste|gato|cão|cachorro) cego; (fé|cabra|faca|confiança) cega; (amor|justiça) (|é) ceg(o|a)
deafblind: surdoceg*
low vision: baixa visão; visão (subnormal|reduzida)
visually impaired: (deficiência|deficiente*) visua*
sight loss: (perdeu|perdendo|perda de|perda da) (|a) (visão|vista)
cannot see: que não (enxerga|consegue ver|pode ver)
white cane: bengala (branca|longa)
guide dog: (cão|cães|cachorro) guia
screen reader: leitor de (tela|ecrã)
dwarfism: nanismo
short stature: baixa estatura
skeletal dysplasia: displasia esquelética
dwarf: anão!; anã; anãs; anões; anãozinho
except dwarf: (planeta*|estrela*|galáxia*|coelho*|hamster*|cabra*|árvore*|coqueiro*) (anão|anã|anões|anãs); anã (branca|vermelha|marrom); (anão|anões) de jardim
fantasy setting: ferreiro; machado; dragão; guerreir(o|a); masmorra; branca de neve; sete anões; senhor dos anéis
child: criança*; menin(o|a|os|as); bebê; garotinh*
son: filho; filhos
daughter: filha; filhas
with a child: (seu|sua|seus|suas) (filh*|bebê); (com|e) (|uma) criança*
adult: adult(o|a|os|as); idos(o|a); casal; avô
person: pessoa; pessoas
woman: mulher*; senhora
man: homem; homens; senhor
father: pai; pais
mother: mãe
teacher: professora; professores
nurse: enfermeir(o|a)
wizard: feiticeir*; brux(o|a)
fairy: fada
actor: ator; atriz
musician: cantor; cantora; tocando (violão|guitarra|piano|violino|bateria)
dancer: dançarin(o|a); bailarino
performer: no palco
circus: palhaç(o|a)
blindfold: olhos vendados; vendad(o|a)
sleepshades: máscara de dormir
blind football: futebol de (cegos|5|cinco)
walking stick: bengala de madeira
inanimate thing: cozinha; banheiro; móveis; cadeira; carro; cartaz; placa; livro; roupa*
sign of a person: ela; ele; lendo; cozinhando; mão; mãos; com (|uma|sua) bengala
wheelchair: cadeira de rodas; cadeirante*
hearing aid: aparelho auditivo
deaf: surd(o|a|os|as); surdez
