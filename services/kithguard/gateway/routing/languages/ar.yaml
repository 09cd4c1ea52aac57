# Arabic. Model-written. The router removes a joined "and", "with", "for" or "the".
_markers: في مع على من
grammar not: بدون; دون; بلا; لا; ليس; ليست; غير; بدلا
grammar or: أو
grammar for: مخصص*; مصمم*; مهيأ*; مجهز*; عن; لذوي; للأشخاص
blind: أعمى; عمياء; عميان; كفيف(|ة|ا|ات|ين|ان); مكفوف*; ضرير(|ة); العمى
except blind: (نقطة|ثقة|طاعة|بقعة|قطة) عمياء; (حب|موعد|كلب) أعمى
low vision: (ضعيف*|ضعاف|ضعف) (بصر|نظر)
visually impaired: (إعاقة|معاق*) بصري*
sight loss: (فقد*|فاقد*) بصر*
white cane: (عصا|عصاه|عصاها) بيضاء
guide dog: كلب* (مرشد|إرشاد|دليل)
braille: برايل; بريل
dwarfism: تقزم; قزامة
short stature: (قصير*|قصار|قصر) قامة
achondroplasia: ودانة
dwarf: قزم; قزمة; أقزام
except dwarf: (كوكب|نجم|مجرة|أرنب|هامستر|شجرة|ماعز) (قزم|قزمة); قزم (أبيض|أحمر|بني)
fantasy setting: خيالي*; فانتازيا; حداد; فأس*; تنين; محارب*; أقزام سبعة
child: طفل(|ة|ا); أطفال; صبي; ولد; رضيع; فتاة صغيرة
with a child: ابن(ه|ها|ته|تها); طفلها; أطفال(ه|ها)
adult: بالغ(|ة|ين); مسن(|ة)
person: شخص; أشخاص
woman: امرأة; مرأة; سيدة; نساء
man: رجل; رجال
father: أب; والد(|ه|ها)
mother: أم; والدته
teacher: معلم(|ة); مدرس
doctor: طبيب(|ة)
nurse: ممرض(|ة)
wizard: ساحر; ساحرة
except wizard: (منظر|مشهد|جو|ضوء|غروب|ابتسامة|طبيعة|إضاءة) (ساحر|ساحرة)
fairy: جنية; جني
knight: فارس
actor: ممثل(|ة)
comedian: كوميدي(|ة|ان)
musician: موسيقي; عازف(|ة); مغني(|ة)
dancer: راقص(|ة)
performer: على مسرح
circus: سيرك; مهرج
blindfold: معصوب*; عصابة (عين*|على)
walking stick: عصا خشبية
inanimate thing: مطبخ; حمام; أثاث; كرسي; طاولة; مكتب; سيارة; ملصق; شعار; كتاب
sign of a person: يقرأ; تقرأ; يجلس; تجلس; يستخدم; تستخدم
wheelchair: كرسي متحرك
deaf: أصم; صماء
