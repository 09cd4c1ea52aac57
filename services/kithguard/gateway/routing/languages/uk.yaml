# Ukrainian. Model-written. Words shared with Russian are in ru.yaml.
_markers: і з у та що із
grammar not: ні; немає; замість; ніколи
grammar or: або; чи
grammar for: про
blind: сліп(ий|а|і|ого|ому|им|у|их|ої|ою|ими|ець); сліпот*; осліп*
except blind: сліп* (зон*|плям*|дощ*|віра|дегустац*|кіт|кошен*); осліплюю*; осліплив*
deafblind: сліпоглух*
low vision: слабозор*; слабк* зор*
visually impaired: (порушенн*|вад*) зору
sight loss: (втрати*|втрат*) (зір|зору)
white cane: біл* тростин*
guide dog: поводир*
dwarfism: карликовіст*; нанізм*
short stature: (низького|маленького|малого) (зросту|росту)
achondroplasia: ахондроплазі*
slurs for little person: ліліпут*
except dwarf: (біл*|червон*) карлик*
fantasy setting: фентезі; коваль; сокир*; воїн*; казков*
child: дитин(а|и|у|ою); діти; дітей; дівчинк*; хлопчик*; малюк*
son: син(|а|ом)
daughter: доньк*
with a child: (з|із|зі|і|та) (|своїм|своєю|його|її) (дитиною|дітьми|сином|донькою|син|донька)
adult: доросл*
person: людин*
woman: жінк*; жінок; дівчина
man: чоловік*
father: батьк*; тато
mother: мати
teacher: вчител*
doctor: лікар(|ка)
wizard: чарівни(к|ця); відьм*
elf: ельф*
knight: лицар*
actor: актор*
comedian: комік
musician: музикант*; співа(к|чка)
performer: на сцені
blindfold: пов'язк* на (очах|очі); зав'язаними очима
inanimate thing: меблі; стіл; столі; одяг
wheelchair: (інвалідн*|крісл*) (візк*|візок|колісн*)
deaf: глух(ий|а|і)
