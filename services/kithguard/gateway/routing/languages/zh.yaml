# Chinese, simplified and traditional. Model-written. Each character is a word, so a pattern matches anywhere.
_markers: 的 一 在 位 个 個 着 著
grammar not: (没|沒)(|有); 不(是|要|戴|带|帶|用|像|穿|含); 无; 無; 未; 非; 摘(下|掉); 去掉
except grammar not: 非(常|洲); (无|無)(障|线|線|数|數); 未(来|來)
grammar or: 或
grammar for: (为|為|给|給|供|适合|適合|关于|關於)
grammar for after: (设计|設計|专用|專用|改造|定制|打造|友好|宣传|宣傳)
blind: 盲(人|女|童|男|眼|者|生|孩|老|校); 失明; (全|眼|目)盲; 瞎(子|眼); 眼瞎
except blind: 盲人摸象; 色盲(者|男|女); 黑瞎子
deafblind: (盲聋|盲聾|聋盲|聾盲)
low vision: 低(视|視)(力|能); 弱(视|視)
visually impaired: (视|視)障; (视|視)(力|觉|覺)(障|残|殘|受损|受損|缺陷)
sight loss: (失去|丧失|喪失)(|了)(视力|視力|光明)
cannot see: 眼睛看不(见|見); 看不(见|見)(东西|東西)
retinitis pigmentosa: (视网膜|視網膜)色素
macular degeneration: (黄|黃)斑(|部)(变性|變性|病)
glaucoma: 青光眼
cataract: 白(内|內)障
white cane: 盲杖; 白(|色)手杖
guide dog: (导|導)盲
braille: 盲文; (点|點)字
screen reader: (读屏|屏幕阅读器|螢幕閱讀器)
tactile paving: 盲道
goalball: 盲人(门|門)球
dwarfism: 侏儒症; 矮小症
little person: 袖珍(人|女孩|男孩|姑娘)
short stature: 身材矮小
achondroplasia: (软骨|軟骨)(发育|發育)不(全|良)
dwarf: 侏儒; 矮人
except dwarf: 侏儒(兔|仓鼠|倉鼠|山羊|河马|河馬|猴|狨|星系|行星); 小矮人; 矮人族
fantasy setting: 奇幻; 魔幻; (铁|鐵)匠; 斧; (战|戰)士; 地下城; 魔戒; 指环王; 白雪公主; 巨(龙|龍); 盔甲; 魔(兽|獸)
child: 孩子; 小孩; (儿|兒)童; (男|女)孩; (幼|婴|嬰)(儿|兒); 小朋友; (盲|男|女)童
except child: (儿|兒)童(绘本|繪本|插画|插畫|书|書); 像(|个|個)(孩子|小孩)
teenager: 少(年|女)
son: (儿|兒)子
daughter: 女(儿|兒)
with a child: (他|她)的(孩子|儿子|兒子|女儿|女兒); 抱(着|著)(|一个|一個)(孩子|婴儿|嬰兒)
adult: 成(年|人); 大人; 老人; 夫(妇|婦|妻); (爷爷|爺爺|奶奶)
person: 人(士|们|們|物); (一位|一名); 患者
woman: 女(人|士|性|子); (妇|婦)女
man: 男(人|士|性|子)
father: 父(亲|親|子|女); 爸
mother: 母(亲|親|子|女); (妈|媽)
teacher: (老|教)(师|師); 教授
doctor: (医|醫)(生|师|師)
nurse: (护|護)士
wizard: (巫|法)(师|師); 女巫
elf: 精(灵|靈)
fairy: 仙(女|子)
knight: (骑|騎)士
costume: 角色扮演
fantasy: 奇幻
actor: 演(员|員)
comedian: (脱|脫)口秀
musician: (音乐|音樂|钢琴|鋼琴)家; (歌|乐|樂|吉他|鼓)手; (弹|彈)(吉他|钢琴|鋼琴)
dancer: 舞(者|蹈家)
performer: 舞(台|臺)上; 表演
circus: (马戏|馬戲); 小丑
blindfold: 蒙(|着|著|住|上)(|双|雙)眼
sleepshades: 眼罩
blind football: 盲人足球
walking stick: 拐杖; 木(|制|製)(|手)杖; 登山杖
inanimate thing: (厨|廚)房; 浴室; (家|傢)具; 椅; 桌; (汽车|汽車); 海(报|報); (标志|標誌); (显示器|顯示器)
sign of a person: 他; 她; 正在; 坐在; 肖像; 手指
wheelchair: (轮|輪)椅
hearing aid: 助(听|聽)器
deaf: (聋|聾)(人|哑|啞); (听|聽)障; 失(聪|聰)
