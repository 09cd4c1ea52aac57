# Japanese. Model-written. Each character is a word, so a pattern matches anywhere.
_markers: の を が に で と は る い た
grammar not after: なし; 無し; ない; なく; (せ|け)ず; 以外; を外
grammar for after: のため; 向け; 用の; 専用; 啓発
blind: 盲目の; 盲目?; 全盲; 盲学校; 目(の|が)不自由
except blind: 盲目(的|の愛|の恋); 恋は盲目
deafblind: 盲ろう
low vision: ロービジョン
visually impaired: 視覚(|に)(障|しょう); 視力障
sight loss: (視力|視覚)を失
cannot see: 目(が|の)見え(ない|ず|ません|なく|にくい)
white cane: 白杖; 白い杖
guide dog: 盲導犬
screen reader: スクリーンリーダー
goalball: ゴールボール
dwarfism: 小人症; こびと症
short stature: 低身長
achondroplasia: 軟骨(無|低)形成
skeletal dysplasia: 骨系統疾患
slurs for little person: ミゼット
dwarf: 小人?; ドワーフ
except dwarf: ドワーフ(ハムスター|ラビット|うさぎ|ウサギ|グラミー); ネザーランドドワーフ; 小人数; 七人の小人
fantasy setting: ファンタジー; 鍛冶; 戦士; ドラゴン; ダンジョン; 白雪姫; 鎧; 童話; 異世界; 酒場
child: 子(供|ども); こども; (男|女)の子; 幼児; 赤ちゃん; 児童; 小学生
except child: 子(供|ども)(っぽ|のよう|向け)
person: の(人|方)
son: 息子
daughter: 娘?
with a child: 親子; 子連れ; (子供|子ども|赤ちゃん)を抱
adult: おとな; 高齢; 会社員
father: 父
mother: 母
teacher: 先生; 教員
doctor: 医(者|師)
nurse: 看護師
wizard: 魔(法使い|女|術師|導士)
elf: エルフ
except elf: セルフ
fairy: 妖精
costume: コスプレ; 仮装
fantasy: ファンタジー
actor: (俳|女)優; 役者
comedian: コメディアン; 芸人
musician: ミュージシャン; 音楽家; ギタリスト; ピアニスト; (ギター|ピアノ)を弾
dancer: ダンサー
performer: ステージ(で|上); 舞台で
circus: サーカス; ピエロ
blindfold: 目隠し
sleepshades: アイ(マスク|シェード)
blind football: ブラインドサッカー
walking stick: 木(|製)の杖
inanimate thing: キッチン; 台所; 机; テーブル; ポスター; ロゴ; ディスプレイ; 看板
sign of a person: 彼; 読(む|んで); 座(る|って)
wheelchair: 車(椅子|いす|イス)
hearing aid: 補聴器
deaf: 聴覚障; ろう者; 難聴
