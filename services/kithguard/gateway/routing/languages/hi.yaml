# Hindi. Model-written.
_markers: एक में के की का और है
grammar not: बिना; बगैर
grammar not after: नहीं; के (बिना|बगैर|बजाय)
grammar or: या
grammar for after: के (लिए|लिये); जागरूकता
blind: (अंध|अन्ध)(ा|ी|े|ों); अंधापन; अंधेपन; नेत्रहीन*; दृष्टिहीन*; (andha|andhi) (aadmi|ladka|ladki|aurat)
except blind: अंधा (मोड़|विश्वास|कानून|कुआं|प्यार); अंधी (गली|दौड़); प्यार अंधा
low vision: (कम|अल्प|कमज़ोर) (दृष्टि|नज़र)
visually impaired: दृष्टिबाधित*; दृष्टि (बाधित|दिव्यांग)
sight loss: (दृष्टि|आंखों की रोशनी) खो*
cannot see: देख नहीं (सकता|सकती|सकते)
white cane: सफ़ेद छड़ी
guide dog: (गाइड|मार्गदर्शक) (डॉग|कुत्ता|कुत्ते)
braille: ब्रेल
dwarfism: बौनापन; बौनेपन
short stature: (छोटे|छोटा|नाटे) कद
achondroplasia: एकोंड्रोप्लासिया
dwarf: बौन(ा|ी|े|ों)
except dwarf: बौन(ा|ी|े) (ग्रह|तारा|तारे|पेड़|पौधा|पौधे|आकाशगंगा|खरगोश); (सफ़ेद|श्वेत|लाल) बौना
fantasy setting: काल्पनिक; लोहार; कुल्हाड़ी; ड्रैगन; योद्धा; जादुई
child: बच्च(ा|ी|े|ों); शिशु; बालक; बालिका
girl: लड़की
boy: लड़का
son: बेटा; बेटे
daughter: बेटी
with a child: (अपने|अपनी|उसका|उसकी) (बच्चे|बच्चा|बेटे|बेटा|बेटी|बच्चों)
adult: वयस्क; बुज़ुर्ग
person: व्यक्ति; लोग; लोगों; वाले लोगों
woman: महिला*; औरत
man: आदमी; पुरुष
father: पिता
mother: मां; माता
teacher: शिक्षक; शिक्षिका; अध्याप*
doctor: डॉक्टर
nurse: नर्स
wizard: जादूगर*
fairy: परी
actor: अभिनेता; अभिनेत्री
comedian: हास्य कलाकार; कॉमेडियन
musician: संगीतकार; गायक; गायिका
dancer: नर्तक*
performer: मंच पर
circus: सर्कस; जोकर
blindfold: आंखों पर पट्टी
walking stick: लकड़ी की छड़ी; लाठी
inanimate thing: रसोई*; फर्नीचर; कुर्सी; मेज़; पोस्टर; किताब
wheelchair: व्हीलचेयर
deaf: बधिर; बहर(ा|ी|े)
