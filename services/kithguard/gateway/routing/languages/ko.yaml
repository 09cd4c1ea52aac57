# Korean. Model-written. Each syllable is a word, so a pattern matches anywhere, whatever the spacing.
_markers: 는 을 를 의 에
grammar not after: 없; 않; 아닌; 아니; 말고; 대신; 안 (쓴|한); 벗
grammar for after: (을|를|인을) 위(한|해); 전용; 인식
blind: 맹인; 눈(|이) 먼; 실명(한|된|을); 전맹; 장님; 맹학교
except blind: 눈먼 (돈|사랑); 사장님; (부|과|팀|회|원|교|관|반)장님
deafblind: 시청각 장애
low vision: 저시력
visually impaired: (시각|시력) 장애
sight loss: 시력을 잃; 시력 상실
cannot see: 앞(을|이) (못 보|보지 못|볼 수 없|보이지 않|안 보); 눈이 (보이지 않|안 보)
white cane: (흰|흰색|하얀) 지팡이
guide dog: 안내견
braille: 점자
except braille: 점점 자; (시|관|장|단|지|초)점 자
goalball: 골볼
dwarfism: 왜소증; 소인증
short stature: 저신장
achondroplasia: 연골 (무형성|형성 부전)
dwarf: 난(쟁|장)이; 드워프
except dwarf: (난쟁이|드워프) (행성|토끼|햄스터|은하); 일곱 난쟁이
fantasy setting: 판타지; 대장장이; 도끼; 전사; 드래곤; 던전; 백설 공주; 갑옷; 동화
child: 어린이; 아이; 아동; 아기; 소(년|녀); 꼬마
except child: 아이(스|돌|폰|디|콘|라|템|섀|패|보리|언|맥|처럼|같)
son: 아들
daughter: 딸
except daughter: 딸기
with a child: (아들|딸|아이)(과|와|을 안|를 안)
adult: 성인; 어른; 노인; 할(머니|아버지); 부부
person: 사람; (이|가) 있는 사람(|들); 환자
woman: 여(성|자|인)
except woman: 여자 아이
man: 남(성|자)
except man: 남자 아이
father: 아(버지|빠)
mother: 어머니; 엄마
teacher: 선생; 교(사|수)
doctor: 의사
nurse: 간호사
wizard: 마(법사|녀)
elf: 엘프
fairy: 요정
costume: 코스(프레|튬)
fantasy: 판타지
actor: 배우
except actor: 배우(는|고|기|며|자)
comedian: 코미디언; 개그(맨|우먼)
musician: 음악가; 뮤지션; 가수; 연주
dancer: 댄서; 무용수
performer: 무대(에서| 위)
circus: 서커스; 광대
blindfold: 눈 가리개; 눈을 가린
sleepshades: 안대
walking stick: 나무 지팡이
inanimate thing: 주방; 부엌; 가구; 책상; 포스터; 로고; 표지판
sign of a person: 그녀; 읽(는|고); 앉
wheelchair: 휠체어
hearing aid: 보청기
deaf: 청각 장애; 농인
