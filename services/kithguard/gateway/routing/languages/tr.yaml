# Turkish. Model-written.
_markers: bir ve ile için olan bu kadın adam giyen oturan yürüyen okuyan
grammar not after: olmadan; olmayan; değil; yok; takmayan; takmadan; yerine; hariç
grammar for after: için; uygun; farkındalı*
blind: kör; körler*; körlük; kör (adam|kadın|kız|çocuk|bir); gözleri görmeyen
except blind: kör (nokta*|randevu*|kuyu*|bıçak*|düğüm*|ebe|talih|kedi*|köpek*); (renk|çift) kör*; aşk* (|gözü) kör*
low vision: az gören*
visually impaired: görme (engel*|özür*|bozukluğu*)
sight loss: görme (kayb*|yetisini)
cannot see: göremeyen
white cane: beyaz baston*
guide dog: rehber köpe*
braille: kabartma yazı*
dwarfism: cüceli(k|ği|ğe|kli)
short stature: boy kısalığı; kısa boylu (birey*|yetişkin*)
achondroplasia: akondroplazi*
dwarf: cüce!; cüceler*; cücenin; cüce (adam|kadın|bir)
except dwarf: cüce (gezegen*|yıldız*|galaksi*|tavşan*|hamster*|keçi*|ağa*|elma*|çam*); (beyaz|kırmızı|kızıl|kahverengi|bahçe) cüce*
fantasy setting: fantastik; demirci*; balta*; ejderha*; savaşçı*; pamuk prenses; yedi cüce*
child: çocuk; çocuklar; çocuğu; bebek; küçük kız
except child: çocuk (gibi|kitabı|doktoru)
son: oğlu*
with a child: çocuğuyla; oğluyla; kızıyla; bebeğiyle; ve (oğlu|kızı|çocuğu)
adult: yetişkin*; yaşlı
person: insan(|lar); kişi*; birey*; olan (birey*|insan*|kişi*)
woman: kadın*
man: adam; erkek
except man: erkek çocu*
father: baba; babası*
mother: anne; annesi*
teacher: öğretmen*
doctor: doktor
nurse: hemşire*
wizard: büyücü*; cadı
fairy: peri
knight: şövalye*
actor: aktör; aktris; (tiyatro|sinema) oyuncu*
comedian: komedyen*
musician: müzisyen*; şarkıcı*; (gitar|piyano|keman) çalan
dancer: dansçı*
performer: sahnede
circus: sirk; sirkte; palyaço*
blindfold: göz (bağı|bağıyla|bandı|bandıyla|bağlı); gözleri bağlı
sleepshades: uyku maskesi*
walking stick: (ahşap|tahta) baston*
inanimate thing: mutfak; banyo; mobilya*; sandalye; masa; masada; araba; afiş*; kitap
sign of a person: okuyan; oturan; yürüyen; kullanan
wheelchair: tekerlekli sandalye*
hearing aid: işitme cihaz*
deaf: sağır; işitme engel*
