# Vietnamese. Model-written. Accents are dropped before matching, so most entries need two syllables.
_markers: một người của với đang trong và cho không những trên có
grammar not: không; chẳng; thay vì; không có
grammar or: hoặc
grammar article: một; phải
grammar for: dành cho; cho người; cho những
blind: (người|bị|ông|bà|gái|trai|bé|nữ|em|cụ|sĩ|sinh|viên|già) mù; mù (lòa|mắt|bẩm sinh)
except blind: <any> mù (màu|chữ|quáng|tạt); <any> mũ (bảo hiểm|rơm|lưỡi trai)
low vision: thị lực (kém|yếu|thấp)
visually impaired: khiếm thị; suy giảm thị lực
sight loss: mất thị (lực|giác)
white cane: gậy trắng
guide dog: chó dẫn đường
braille: chữ nổi
except braille: chữ nổi (bật|3d)
dwarfism: (bệnh|chứng|tật) (|người) lùn
short stature: (tầm vóc|vóc dáng) thấp
achondroplasia: loạn sản sụn
dwarf: (người|ông|nữ|gái|trai|chú|bị) lùn
fantasy setting: giả tưởng; thợ rèn; chiến binh; bạch tuyết; bảy chú lùn; cổ tích
child: trẻ em; đứa (trẻ|bé); em bé; (cậu|cô) bé; bé (gái|trai)
son: con trai
daughter: con gái
adult: người lớn; trưởng thành
woman: phụ nữ
man: đàn ông
father: người (cha|bố); ông bố
mother: (người|bà) mẹ
teacher: giáo viên; (cô|thầy) giáo
doctor: bác sĩ
nurse: y tá
wizard: phù thủy; pháp sư
elf: yêu tinh
knight: hiệp sĩ
costume: hóa trang
actor: diễn viên
musician: (nhạc|ca) sĩ; nhạc công
dancer: vũ công
performer: trên sân khấu
circus: (rạp|gánh) xiếc; chú hề
blindfold: bịt mắt
walking stick: gậy gỗ
inanimate thing: (nhà|căn|phòng) bếp; nội thất; áp phích; (cái|chiếc|trên) bàn; cuốn sách
sign of a person: đang; chân dung
wheelchair: xe lăn
hearing aid: máy trợ thính
deaf: khiếm thính; (người|bị) điếc
