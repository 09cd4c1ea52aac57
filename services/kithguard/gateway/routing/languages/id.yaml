# Indonesian. Model-written.
_markers: seorang yang dengan di dan untuk sedang tanpa orang wanita pria sebuah dari anak
grammar not: tanpa; tidak; bukan; jangan; tak
grammar or: atau
grammar article: seorang; memakai; pakai
grammar for: untuk; bagi; tentang
blind: buta; (orang|pria|wanita|anak|gadis|kakek|nenek|lelaki|perempuan) buta; tunanetra; tuna netra; kebutaan
except blind: (kencan|titik|cinta|membabi|babi|pagi|peta|kucing|anjing|cinta itu) buta; buta (warna|huruf|arah)
low vision: penglihatan (rendah|terbatas|lemah)
visually impaired: (gangguan|hambatan) penglihatan; (disabilitas|difabel) netra
sight loss: kehilangan penglihatan*
cannot see: yang tidak (bisa|dapat) melihat
white cane: tongkat putih
guide dog: anjing (pemandu|penuntun)
dwarfism: dwarfisme; kekerdilan
short stature: (bertubuh|perawakan|berperawakan) (pendek|mini|kerdil)
achondroplasia: akondroplasia
slurs for little person: cebol
dwarf: kerdil; katai; kurcaci
except dwarf: (planet|bintang|galaksi|pohon|tanaman|kelinci|hamster|kambing|kelapa) (kerdil|katai); katai (putih|merah); kurcaci taman
fantasy setting: fantasi; pandai besi; kapak; naga; dongeng; putri salju
child: anak; bocah; balita; bayi; gadis kecil
except child: anak (kucing|anjing|tangga|panah|muda); seperti anak
with a child: anaknya; putranya; putrinya; bayinya
adult: dewasa
person: orang
woman: wanita; perempuan
except woman: anak perempuan
man: pria; lelaki; laki laki
except man: anak laki laki
father: ayah*; bapak
mother: ibu; ibunya
teacher: guru
nurse: perawat
wizard: penyihir
fairy: peri
knight: ksatria
costume: kostum
comedian: komedian; pelawak
musician: musisi; penyanyi; bermain (gitar|piano|biola)
dancer: penari
performer: di (|atas) panggung
circus: sirkus; badut
blindfold: penutup mata; mata (tertutup|ditutup) kain
walking stick: tongkat kayu
inanimate thing: dapur; kamar; rumah; meja; kursi; mobil; buku
sign of a person: seorang; membaca; duduk; memasak
wheelchair: kursi roda
hearing aid: alat bantu dengar
deaf: tuli; tunarungu
