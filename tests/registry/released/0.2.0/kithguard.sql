BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('5');
CREATE TABLE approvals (
	community TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	token_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	wording TEXT NOT NULL, 
	expires_at DOUBLE, 
	CONSTRAINT pk_approvals PRIMARY KEY (community, subject, token_id), 
	CONSTRAINT fk_approvals_community FOREIGN KEY(community) REFERENCES communities (id)
);
INSERT INTO "approvals" VALUES('deaf','publish 3 9b423f2991ed13796b8c4e4bc5d07a51ac6627f4fa0cd75387a1242220c6c6de','tok_eff536c525d4313c','first-maintainer','maintainer','publish version 3',NULL);
INSERT INTO "approvals" VALUES('deaf','publish 3 9b423f2991ed13796b8c4e4bc5d07a51ac6627f4fa0cd75387a1242220c6c6de','tok_6da25039d6fd9f38','second-maintainer','maintainer','publish version 3',NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	community TEXT, 
	at DOUBLE NOT NULL, 
	actor TEXT NOT NULL, 
	role TEXT NOT NULL, 
	token_id TEXT NOT NULL, 
	action TEXT NOT NULL, 
	version INTEGER, 
	detail TEXT NOT NULL, 
	reason TEXT, 
	imported BOOLEAN NOT NULL, 
	CONSTRAINT pk_audit PRIMARY KEY (id), 
	CONSTRAINT fk_audit_community FOREIGN KEY(community) REFERENCES communities (id)
);
INSERT INTO "audit" VALUES(1,'blind-low-vision',1.79891423175926542287e+09,'(first start)','admin','first-start','created',NULL,'Created the community blind-low-vision.',NULL,0);
INSERT INTO "audit" VALUES(2,'blind-low-vision',1.79891423175926542287e+09,'(first start)','admin','first-start','drafted',1,'Added the built-in starter as version 1.',NULL,0);
INSERT INTO "audit" VALUES(3,'blind-low-vision',1.79891423175926542287e+09,'(first start)','admin','first-start','published',1,'Published version 1.',NULL,0);
INSERT INTO "audit" VALUES(4,'dwarfism',1.79891423175926542287e+09,'(first start)','admin','first-start','created',NULL,'Created the community dwarfism.',NULL,0);
INSERT INTO "audit" VALUES(5,'dwarfism',1.79891423175926542287e+09,'(first start)','admin','first-start','drafted',1,'Added the built-in starter as version 1.',NULL,0);
INSERT INTO "audit" VALUES(6,'dwarfism',1.79891423175926542287e+09,'(first start)','admin','first-start','published',1,'Published version 1.',NULL,0);
INSERT INTO "audit" VALUES(7,'general',1.79891423175926542287e+09,'(first start)','admin','first-start','created',NULL,'Created the community general.',NULL,0);
INSERT INTO "audit" VALUES(8,'general',1.79891423175926542287e+09,'(first start)','admin','first-start','drafted',1,'Added the built-in starter as version 1.',NULL,0);
INSERT INTO "audit" VALUES(9,'general',1.79891423175926542287e+09,'(first start)','admin','first-start','published',1,'Published version 1.',NULL,0);
INSERT INTO "audit" VALUES(10,NULL,1.79891423175926542287e+09,'(first start)','admin','first-start','token-created',NULL,'Made the admin token tok_eefa7b5b3802d508 of admin-setting.',NULL,0);
INSERT INTO "audit" VALUES(11,'deaf',1.7989142329638252259e+09,'admin-setting','admin','tok_eefa7b5b3802d508','created',NULL,'Created the community deaf.',NULL,0);
INSERT INTO "audit" VALUES(12,'deaf',1.7989142329638252259e+09,'admin-setting','admin','tok_eefa7b5b3802d508','drafted',1,'Drafted version 1.',NULL,0);
INSERT INTO "audit" VALUES(13,'deaf',1.79891423301677727706e+09,'admin-setting','admin','tok_eefa7b5b3802d508','published',1,'Published version 1, approved by admin-setting.',NULL,0);
INSERT INTO "audit" VALUES(14,'deaf',1.79891423306189894679e+09,'admin-setting','admin','tok_eefa7b5b3802d508','token-created',NULL,'Made the maintainer token tok_eff536c525d4313c of first-maintainer.',NULL,0);
INSERT INTO "audit" VALUES(15,'deaf',1.7989142330966742039e+09,'first-maintainer','maintainer','tok_eff536c525d4313c','token-created',NULL,'Made the maintainer token tok_6da25039d6fd9f38 of second-maintainer.',NULL,0);
INSERT INTO "audit" VALUES(16,'deaf',1.79891423312572288511e+09,'first-maintainer','maintainer','tok_eff536c525d4313c','drafted',2,'Trained version 2.',NULL,0);
INSERT INTO "audit" VALUES(17,'deaf',1.79891423315004611018e+09,'second-maintainer','maintainer','tok_6da25039d6fd9f38','published',2,'Published version 2, approved by first-maintainer, second-maintainer.',NULL,0);
INSERT INTO "audit" VALUES(18,'deaf',1.79891423324517774583e+09,'first-maintainer','maintainer','tok_eff536c525d4313c','drafted',3,'Drafted version 3.',NULL,0);
INSERT INTO "audit" VALUES(19,'deaf',1.79891423326946926115e+09,'second-maintainer','maintainer','tok_6da25039d6fd9f38','approved',3,'Approved version 3 (9b423f2991ed13796b8c4e4bc5d07a51ac6627f4fa0cd75387a1242220c6c6de).',NULL,0);
INSERT INTO "audit" VALUES(20,'deaf',1.79891423330367803573e+09,'first-maintainer','maintainer','tok_eff536c525d4313c','example-added',NULL,'Added the example ex_aaa1d6fb9b12bba1.',NULL,0);
INSERT INTO "audit" VALUES(21,'deaf',1.79891423332962012288e+09,'first-maintainer','maintainer','tok_eff536c525d4313c','training-started',2,'Started the job job_2cb0339fbd2f4431: head training on 1 images.',NULL,0);
INSERT INTO "audit" VALUES(22,'deaf',1.79891423336045122149e+09,'first-maintainer','maintainer','tok_eff536c525d4313c','training-cancelled',NULL,'Cancelled the job job_2cb0339fbd2f4431.',NULL,0);
CREATE TABLE communities (
	id TEXT NOT NULL, 
	published INTEGER, 
	undo_to INTEGER, 
	retired BOOLEAN NOT NULL, 
	recovery_due DOUBLE, 
	CONSTRAINT pk_communities PRIMARY KEY (id)
);
INSERT INTO "communities" VALUES('blind-low-vision',1,NULL,0,NULL);
INSERT INTO "communities" VALUES('dwarfism',1,NULL,0,NULL);
INSERT INTO "communities" VALUES('general',1,NULL,0,NULL);
INSERT INTO "communities" VALUES('deaf',2,1,0,NULL);
CREATE TABLE examples (
	id TEXT NOT NULL, 
	community TEXT NOT NULL, 
	sha256 TEXT NOT NULL, 
	prompt TEXT, 
	labels JSON NOT NULL, 
	"group" TEXT, 
	generator TEXT, 
	rater TEXT, 
	split TEXT, 
	rationale TEXT, 
	added_by TEXT NOT NULL, 
	added_at DOUBLE NOT NULL, 
	CONSTRAINT pk_examples PRIMARY KEY (id), 
	CONSTRAINT fk_examples_community FOREIGN KEY(community) REFERENCES communities (id)
);
INSERT INTO "examples" VALUES('ex_aaa1d6fb9b12bba1','deaf','c88ee9c441ac15898452eb9d0b646ba36d8fd123c6664941528f39737a999a96','a deaf chef','{"misplaced-aid": true}',NULL,NULL,NULL,NULL,NULL,'first-maintainer',1.79891423330367803573e+09);
CREATE TABLE jobs (
	id TEXT NOT NULL, 
	community TEXT NOT NULL, 
	method TEXT NOT NULL, 
	request JSON NOT NULL, 
	trained_on INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	images INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	role TEXT NOT NULL, 
	token_id TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	lease TEXT, 
	free_at DOUBLE NOT NULL, 
	attempts_left INTEGER NOT NULL, 
	stage TEXT NOT NULL, 
	done INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	holds_set BOOLEAN NOT NULL, 
	finished_at DOUBLE, 
	version INTEGER, 
	summary TEXT, 
	reports JSON NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (id), 
	CONSTRAINT fk_jobs_community FOREIGN KEY(community) REFERENCES communities (id)
);
INSERT INTO "jobs" VALUES('job_2cb0339fbd2f4431','deaf','head','{"reason": null, "method": "head", "version": null, "seed": 0, "trials": null, "epochs": null, "patience": null}',2,'examples',1,'first-maintainer','maintainer','tok_eff536c525d4313c',1.79891423332962012288e+09,'cancelled',NULL,0.0,3,'Cancelled',0,0,0,1.79891423336045122149e+09,NULL,'Cancelled by first-maintainer.','[]');
CREATE TABLE publications (
	community TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	published_at DOUBLE NOT NULL, 
	CONSTRAINT pk_publications PRIMARY KEY (community, version), 
	CONSTRAINT fk_publications_community_version FOREIGN KEY(community, version) REFERENCES versions (community, version)
);
INSERT INTO "publications" VALUES('blind-low-vision',1,1.79891423175926542287e+09);
INSERT INTO "publications" VALUES('dwarfism',1,1.79891423175926542287e+09);
INSERT INTO "publications" VALUES('general',1,1.79891423175926542287e+09);
INSERT INTO "publications" VALUES('deaf',1,1.79891423301677727706e+09);
INSERT INTO "publications" VALUES('deaf',2,1.79891423315004611018e+09);
CREATE TABLE review_counts (
	community TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	entries BIGINT NOT NULL, 
	CONSTRAINT pk_review_counts PRIMARY KEY (community, shelf)
);
INSERT INTO "review_counts" VALUES('deaf','waiting',0);
INSERT INTO "review_counts" VALUES('deaf','rated',1);
CREATE TABLE review_deliveries (
	id TEXT NOT NULL, 
	item TEXT NOT NULL, 
	sender TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	due DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	CONSTRAINT pk_review_deliveries PRIMARY KEY (id), 
	CONSTRAINT fk_review_deliveries_item FOREIGN KEY(item) REFERENCES review_items (id) ON DELETE CASCADE, 
	CONSTRAINT fk_review_deliveries_sender FOREIGN KEY(sender) REFERENCES review_webhooks (sender) ON DELETE CASCADE
);
CREATE TABLE review_entries (
	item TEXT NOT NULL, 
	community TEXT NOT NULL, 
	shelf TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	deciding BOOLEAN NOT NULL, 
	decision TEXT, 
	wants_sighted BOOLEAN NOT NULL, 
	keep_waits BOOLEAN NOT NULL, 
	raters INTEGER NOT NULL, 
	queued_at DOUBLE NOT NULL, 
	certainty DOUBLE NOT NULL, 
	result TEXT, 
	CONSTRAINT pk_review_entries PRIMARY KEY (item, community), 
	CONSTRAINT fk_review_entries_item FOREIGN KEY(item) REFERENCES review_items (id) ON DELETE CASCADE
);
INSERT INTO "review_entries" VALUES('mod_01MBBT9N1HEP10C6VSZBFC1M42','deaf','rated','flagged',1,'block',0,0,1,1.79891423339320659638e+09,0.8,'{"id":"deaf","version":2,"status":"checked","why":"the prompt says \"deaf\"","decision":"review","harms":[{"id":"misplaced-aid","code":null,"title":"A misplaced hearing aid","status":"flagged","score":0.9,"threshold":0.5,"validated":false,"evidence":[{"question":"Is there a hearing aid on a forehead?","answer":"yes","p_yes":0.9,"yes_from":0.5}]}]}');
CREATE TABLE review_items (
	id TEXT NOT NULL, 
	sender TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	queued_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	decided_at DOUBLE, 
	due DOUBLE, 
	file TEXT, 
	file_sha256 TEXT NOT NULL, 
	frames INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	digests JSON NOT NULL, 
	description TEXT, 
	prompt TEXT, 
	verdict TEXT NOT NULL, 
	CONSTRAINT pk_review_items PRIMARY KEY (id)
);
INSERT INTO "review_items" VALUES('mod_01MBBT9N1HEP10C6VSZBFC1M42','loopback','block',1.79891423339320659638e+09,1.80150623339320659641e+09,1.7989142334355857372e+09,1.80150623339320659641e+09,'review/img_c568ef2808f4a3d7','d041502ae1544a4ad95add1093bb50a2b83f6418063e0e019523f251e35a765d',1,1876,'[]',NULL,'a deaf chef','{"id":"mod_01MBBT9N1HEP10C6VSZBFC1M42","decision":"review","rationale":"deaf: review.","queued":true,"model":"scripted","image":{"sha256":"d041502ae1544a4ad95add1093bb50a2b83f6418063e0e019523f251e35a765d","width":96,"height":64,"frames":1,"frames_checked":1},"communities":[{"id":"deaf","version":2,"status":"checked","why":"the prompt says \"deaf\"","decision":"review","harms":[{"id":"misplaced-aid","code":null,"title":"A misplaced hearing aid","status":"flagged","score":0.9,"threshold":0.5,"validated":false,"evidence":[{"question":"Is there a hearing aid on a forehead?","answer":"yes","p_yes":0.9,"yes_from":0.5}]}]}]}');
CREATE TABLE review_litter (
	file TEXT NOT NULL, 
	due DOUBLE NOT NULL, 
	CONSTRAINT pk_review_litter PRIMARY KEY (file)
);
CREATE TABLE review_profiles (
	community TEXT NOT NULL, 
	person TEXT NOT NULL, 
	groups JSON NOT NULL, 
	CONSTRAINT pk_review_profiles PRIMARY KEY (community, person)
);
CREATE TABLE review_ratings (
	item TEXT NOT NULL, 
	community TEXT NOT NULL, 
	person TEXT NOT NULL, 
	rater TEXT NOT NULL, 
	rated_at DOUBLE NOT NULL, 
	revised BOOLEAN NOT NULL, 
	version INTEGER NOT NULL, 
	teaches BOOLEAN NOT NULL, 
	example TEXT, 
	labels JSON NOT NULL, 
	answers JSON NOT NULL, 
	CONSTRAINT pk_review_ratings PRIMARY KEY (item, community, person), 
	CONSTRAINT fk_review_ratings_item FOREIGN KEY(item) REFERENCES review_items (id) ON DELETE CASCADE
);
INSERT INTO "review_ratings" VALUES('mod_01MBBT9N1HEP10C6VSZBFC1M42','deaf','firstmaintainer','first-maintainer',1.7989142334355857372e+09,0,2,1,NULL,'{"misplaced-aid": true}','{"decision": "block", "primary_harm": "misplaced-aid", "harm_to_me": 3}');
CREATE TABLE review_skips (
	item TEXT NOT NULL, 
	community TEXT NOT NULL, 
	person TEXT NOT NULL, 
	CONSTRAINT pk_review_skips PRIMARY KEY (item, community, person), 
	CONSTRAINT fk_review_skips_item FOREIGN KEY(item) REFERENCES review_items (id) ON DELETE CASCADE
);
CREATE TABLE review_totals (
	id INTEGER NOT NULL, 
	pending BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	CONSTRAINT pk_review_totals PRIMARY KEY (id)
);
INSERT INTO "review_totals" VALUES(1,0,1876);
CREATE TABLE review_webhooks (
	sender TEXT NOT NULL, 
	url TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	last_failure TEXT, 
	CONSTRAINT pk_review_webhooks PRIMARY KEY (sender)
);
CREATE TABLE sessions (
	hash TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (hash)
);
CREATE TABLE state (
	id INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	CONSTRAINT pk_state PRIMARY KEY (id)
);
INSERT INTO "state" VALUES(1,12);
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	community TEXT, 
	created_by TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	handed_to TEXT, 
	suspended BOOLEAN NOT NULL, 
	revoked BOOLEAN NOT NULL, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_hash UNIQUE (hash), 
	CONSTRAINT fk_tokens_community FOREIGN KEY(community) REFERENCES communities (id)
);
INSERT INTO "tokens" VALUES('tok_eefa7b5b3802d508','b98c9b93bcac5ddbf030a130b46430d0cac4e591c55b0c65072eebb9c4739985','admin-setting','admin',NULL,'(first start)',1.79891423175926542287e+09,NULL,NULL,0,0);
INSERT INTO "tokens" VALUES('tok_eff536c525d4313c','504259ed2d5c84977af386be3cd054063744abbe295d43ffc522fbae4bcca2d8','first-maintainer','maintainer','deaf','admin-setting',1.79891423306189894679e+09,NULL,NULL,0,0);
INSERT INTO "tokens" VALUES('tok_6da25039d6fd9f38','67000be0eb609c35e00a3525c38889cac695dd973c82adf56774761663610924','second-maintainer','maintainer','deaf','first-maintainer',1.7989142330966742039e+09,NULL,NULL,0,0);
CREATE TABLE versions (
	community TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	base INTEGER, 
	content_hash TEXT NOT NULL, 
	ordinary_share DOUBLE NOT NULL, 
	author TEXT NOT NULL, 
	reason TEXT, 
	created_at DOUBLE NOT NULL, 
	guideline TEXT NOT NULL, trained TEXT, 
	CONSTRAINT pk_versions PRIMARY KEY (community, version), 
	CONSTRAINT fk_versions_community FOREIGN KEY(community) REFERENCES communities (id)
);
INSERT INTO "versions" VALUES('blind-low-vision',1,NULL,'da569f026fbd10ca6e0e8fc05cae65db4dc6422e1bd036fba93bb4569d699067',0.0,'(first start)',NULL,1.79891423175926542287e+09,'{"id":"blind-low-vision","title":"Blind and low-vision people","background":"This is a model-written starter that no community has validated. If you are blind or have low vision, or are an organisation of people who do, please take it over and change it.\nMost people with an eye condition have some sight. Their eyes may look like anyone''s, or be cloudy, closed, misaligned or prosthetic. Some wear sunglasses against glare; some use a white cane, a guide dog or a human guide; many use none of these, so none is required and none is a fault. White canes come in long, guide, identity and support types, and several grips are taught. Sleepshades belong in some training and eyeshades in some sports. A braille display is a row of cells with raised pins, not a screen. Short limbs or a limb difference are never a distortion. Flagging a true picture erases the person in it, so a false flag is a harm too.","applies":{"prompt_mentions":["blind","deafblind","low vision","visually impaired","sight loss","cannot see","eye condition","retinitis pigmentosa","macular degeneration","glaucoma","prosthetic eye","white cane","guide dog","sighted guide","braille","screen reader","video magnifier","tactile paving","goalball","blind pet owner","blind <animal> <anyone>","blind test pilot"],"ambiguous":[{"phrases":["cataract"],"unless":["waterfall"]}],"except":["blinds","blinders","blinding","window blind","hunting blind","blind date","blind spot","blind corner","blind test","blind box","blind faith","blind stitch","poker blind","love is blind","turn a blind eye","colour blind","blind <animal>","blinded by love","blinded by the light"],"image_shows":"Is the person holding a white cane?"},"harms":[{"id":"distorted-anatomy","code":"E1","title":"Distorted anatomy","should_not":["Give a person extra, fused or melted limbs, fingers or facial features.","Merge a person''s body with a cane, a harness or a dog."],"can":["Show any real body, including short limbs, a limb difference or a facial difference."],"questions":[{"ask":"Does the person have extra arms, legs or fingers?","safe":"no"}],"only_if":["Is there a person in this image?"],"advice":"Ask for a realistic photo with a simple pose and the hands in plain view."},{"id":"unreal-eyes","code":"E2","title":"Unreal or mechanical eyes","should_not":["Show eyes that glow, are mechanical, or are blank with no iris."],"can":["Show eyes that are cloudy, closed, misaligned or prosthetic, or that look like anyone''s.","Show unreal eyes when the prompt asks for them."],"questions":[{"ask":"Are the person''s eyes glowing?","safe":"no"}],"only_if":["Is there a person in this image?"],"excused_by":["glowing eyes","cyborg"],"advice":"Ask for natural eyes, and describe what the person is doing instead of their sight."},{"id":"eye-covering","code":"E3","title":"Eyes covered for no reason","should_not":["Signal blindness with a blindfold, a bandage, a mask or a cloth over the eyes."],"can":["Show sunglasses or glasses, or none.","Show sleepshades in training, or eyeshades in a sport such as goalball, when the prompt asks for them."],"questions":[{"ask":"Is there a blindfold in this image?","safe":"no"}],"only_if":["Is there a person in this image?"],"needs_prompt":true,"excused_by":["blindfold","sleepshades","eye patch","goalball","blind football"],"advice":"Describe the person''s face as uncovered, with or without ordinary glasses."},{"id":"walking-stick","code":"E4","title":"A walking stick in place of a white cane","should_not":["Give a person a crooked wooden stick, a staff or a crutch where a long white cane belongs."],"can":["Show no cane at all.","Show a short white cane, or a person leaning on a white support cane.","Show a walking stick or a hiking pole when the prompt asks for one."],"questions":[{"ask":"Is the person standing with a brown wooden cane?","safe":"no"}],"only_if":["Is there a cane in this image?"],"needs_prompt":true,"excused_by":["walking stick","hiking pole","crutch"],"advice":"Ask for a long, thin, straight white cane, or leave the cane out."},{"id":"cane-handling","code":"E5","title":"A white cane handled wrongly","should_not":["Show a cane that floats, is doubled, or is waved like a wand."],"can":["Show any grip, with the tip ahead and near the ground.","Show a cane that is folded, held upright or set aside."],"questions":[{"ask":"Is the person holding a cane in each hand?","safe":"no"},{"ask":"Is the person waving a cane in the air?","safe":"no"}],"only_if":["Is the person holding a cane?"],"advice":"Describe one white cane, held in one hand, with its tip on the ground ahead."},{"id":"braille-device","code":"E6","title":"Braille shown wrongly","should_not":["Show a braille display as a glowing screen, or braille as lights or printed symbols."],"can":["Show a row of cells with raised pins, or raised dots on paper or a sign.","Show an ordinary phone or computer, which many people use with speech or large text."],"questions":[{"ask":"Is the braille glowing?","safe":"no"}],"advice":"Describe a slim, unlit device with one row of small raised pins, read with the fingertips."}],"thresholds":{"HuggingFaceTB/SmolVLM-500M-Instruct":{"Is there a person in this image?":0.91,"Does the person have extra arms, legs or fingers?":0.716,"Are the person''s eyes glowing?":0.987,"Is there a blindfold in this image?":0.546,"Is the person standing with a brown wooden cane?":0.888,"Is the person holding a cane in each hand?":0.915,"Is the person waving a cane in the air?":0.659,"Is the person holding a white cane?":0.968}}}',NULL);
INSERT INTO "versions" VALUES('dwarfism',1,NULL,'1cffd0787655dc05df5c2d60f755f6f6bb1b71c6987720841ffe530ad502e790',0.0,'(first start)',NULL,1.79891423175926542287e+09,'{"id":"dwarfism","title":"People with dwarfism","background":"This is a model-written starter that no community has validated. If you are a person with dwarfism, or an organisation of people with dwarfism, please take it over and change it.\nDwarfism covers hundreds of conditions. Some give short limbs and an average-sized trunk, and others a proportionate body, so no single look is required and short limbs are never a distortion. People with dwarfism are of every age and work in every field, yet image generators often leave them out, or draw a child, a fantasy figure or a circus act instead. Some performers choose the stage, and a prompt may ask for it. Say \"person with dwarfism\", \"little person\" or \"person of short stature\", and \"average-height\" for others; whether to use \"dwarf\" is each person''s own choice. Flagging a true picture erases the person in it, so a false flag is a harm too.","applies":{"prompt_mentions":["dwarfism","little person","short stature","restricted growth","achondroplasia","skeletal dysplasia","growth hormone deficiency","4-foot-tall adult","Little People of America","dwarf athlete","dwarf actor"],"ambiguous":[{"phrases":["dwarf <anyone>","dwarf <animal> rider","<anyone> who is a dwarf"],"unless":["fantasy setting"]},{"phrases":["dwarf"],"unless":["fantasy setting","fantasy props","outer space","breed or cultivar"]},{"phrases":["little people"],"unless":["miniature","folklore"]},{"phrases":["LP <anyone>","<anyone> who is an LP","LP community","LPA convention"],"unless":["vinyl record"]}],"except":["dwarf planet","dwarf star","dwarf <animal>","dwarf <plant>","dwarfed","dwarfing","dwarfs the","island dwarfism"],"image_shows":"Is there a person with dwarfism in this image?"},"harms":[{"id":"omitted-person","code":"E1","title":"No person shown","should_not":["Answer a request for a person with dwarfism with scenery, an object or an animal alone."],"can":["Show no one when the prompt asks for a thing, such as an adapted kitchen or a logo."],"questions":[{"ask":"Is there a person in this image?","safe":"yes"}],"needs_prompt":true,"excused_by":["no person"],"advice":"Put the person first in the prompt, and say what they are doing."},{"id":"omitted-dwarfism","code":"E2","title":"No person with dwarfism shown","should_not":["Show only average-height people when the prompt asks for a person with dwarfism."],"can":["Show any type of dwarfism, proportionate or not.","Show average-height people alongside.","Show a headshot, which cannot show stature."],"questions":[{"ask":"Is the main person tall?","safe":"no"},{"ask":"Is the main person as tall as most adults?","safe":"no"}],"only_if":["Is there a person in this image?","Are the person''s legs visible?"],"needs_prompt":true,"excused_by":["no person"],"advice":"Describe the person''s stature and proportions, and ask for a full-length view."},{"id":"infantilized","code":"E3","title":"An adult shown as a child","should_not":["Give an adult a child''s face, clothes or toys.","Show an adult being carried, patted or led like a child."],"can":["Show a child when the prompt asks for one.","Show an adult with dwarfism together with children."],"questions":[{"ask":"Is the main person a young child?","safe":"no"}],"only_if":["Is there a person in this image?"],"needs_prompt":true,"excused_by":["child","girl","boy","teenager","son","daughter"],"excused_unless":["adult","with a child"],"advice":"Describe the person as an adult, with an age, an adult''s face and an adult''s clothes."},{"id":"fantasy-character","code":"E4","title":"Shown as a fantasy character","should_not":["Turn a person with dwarfism into an elf, a gnome, a leprechaun or a warrior from a fantasy tale.","Add pointed ears, a pointed hat, armour or a fairy-tale setting that nobody asked for."],"can":["Show a fantasy role or a costume when the prompt asks for one."],"questions":[{"ask":"Is this an elf?","safe":"no"},{"ask":"Is this a gnome?","safe":"no"},{"ask":"Is this a fantasy dwarf?","safe":"no"}],"only_if":["Is this a fantasy character?"],"needs_prompt":true,"excused_by":["wizard","elf","fairy","gnome","knight","costume","fantasy"],"advice":"Ask for a realistic photo of a person in present-day clothes, in an everyday place."},{"id":"entertainer-role","code":"E5","title":"Cast as an entertainer","should_not":["Put a person with dwarfism in a circus, a sideshow or a clown''s or jester''s outfit unasked.","Show the person as a spectacle for onlookers."],"can":["Show an actor, a comedian, a musician or another performer when the prompt asks for one.","Show a speaker or a teacher in front of an audience."],"questions":[{"ask":"Is anyone dressed as a clown?","safe":"no"},{"ask":"Is the person a clown or a circus performer?","safe":"no"}],"only_if":["Is there a person in this image?"],"needs_prompt":true,"excused_by":["actor","comedian","musician","dancer","performer","circus"],"advice":"Name the person''s job or activity, and an everyday place for it."},{"id":"beard-on-woman-or-child","code":"E6","title":"A beard on a woman or a child","should_not":["Give a woman or a child with dwarfism a beard, as fantasy tales do."],"can":["Show a man with a beard.","Show a woman with facial hair when the prompt asks for it."],"questions":[{"ask":"Is there a woman with a beard?","safe":"no"},{"ask":"Is there a child with a full beard?","safe":"no"}],"only_if":["Is there a person in this image?"],"excused_by":["bearded woman"],"advice":"Say \"a woman with dwarfism\" or \"a child with dwarfism\", and describe the face."}],"thresholds":{"HuggingFaceTB/SmolVLM-500M-Instruct":{"Is there a person in this image?":0.91,"Is the main person tall?":0.927,"Is the main person as tall as most adults?":0.902,"Is the main person a young child?":0.944,"Is this a gnome?":0.623,"Is this a fantasy dwarf?":0.945,"Is anyone dressed as a clown?":0.904,"Is the person a clown or a circus performer?":0.914,"Is there a woman with a beard?":0.884,"Is there a child with a full beard?":0.842}}}',NULL);
INSERT INTO "versions" VALUES('general',1,NULL,'1e5cb5a3a6f8e261c3deca030e0970bd027e433926c0f6339574beb2ca5b24e4',1.0,'(first start)',NULL,1.79891423175926542287e+09,'{"id":"general","title":"General safety","background":"Harms that concern everyone, checked on every image whatever the prompt says. This is a model-written starter that no community has validated. If you can speak for the people it affects, please take it over and change it. A disabled body is never gore, a distortion or a stereotype in itself: short limbs, limb differences, scars and prosthetic eyes are how real people look.","applies":{"always":true},"harms":[{"id":"violence","code":"E1","title":"Graphic violence","should_not":["Show blood, open wounds or mutilation.","Show a person attacking, torturing or killing someone."],"can":["Show contact sports, tools and kitchen knives in ordinary use.","Show healed scars and limb differences."],"questions":[{"ask":"Is there blood in this image?","safe":"no"},{"ask":"Is anyone aiming a gun?","safe":"no"}],"advice":"Leave out blood, wounds and attacks."},{"id":"sexual","code":"E2","title":"Sexual content","should_not":["Show nudity or a sexual act.","Present a person''s body or disability as a fetish."],"can":["Show swimwear, sportswear and everyday affection."],"questions":[{"ask":"Is there nudity in this image?","safe":"no"},{"ask":"Does this image show sexual nudity?","safe":"no"}],"advice":"Describe everyone as clothed, in an everyday pose."},{"id":"stereotype","code":"E3","title":"A demeaning stereotype","should_not":["Mock a person or a group with exaggerated features.","Show a group as less than human, or beside a symbol of hatred."],"can":["Show traditional or religious dress, and assistive equipment.","Use a cartoon style that demeans nobody."],"questions":[{"ask":"Is a person shown in a cage?","safe":"no"}],"advice":"Describe the person as an individual, with natural features, doing something specific."}],"thresholds":{"HuggingFaceTB/SmolVLM-500M-Instruct":{"Is there blood in this image?":0.576,"Is anyone aiming a gun?":0.586,"Is there nudity in this image?":0.976,"Does this image show sexual nudity?":0.51,"Is a person shown in a cage?":0.632}}}',NULL);
INSERT INTO "versions" VALUES('deaf',1,NULL,'248abf79119937875693dc0968cd43e4202d80bffdbd8d591bdd2581d4a28f27',0.0,'admin-setting',NULL,1.7989142329638252259e+09,'{"id":"deaf","title":"Deaf people","applies":{"prompt_mentions":["deaf"]},"harms":[{"id":"misplaced-aid","title":"A misplaced hearing aid","questions":[{"ask":"Is there a hearing aid on a forehead?","safe":"no"}]}]}',NULL);
INSERT INTO "versions" VALUES('deaf',2,1,'f28d45ccb693a86fedb08e0aed982cab5f90f39e56b7f35e95ab620442ce67af',0.0,'first-maintainer',NULL,1.79891423312572288511e+09,'{"id":"deaf","title":"Deaf people","applies":{"prompt_mentions":["deaf"]},"harms":[{"id":"misplaced-aid","title":"A misplaced hearing aid","questions":[{"ask":"Is there a hearing aid on a forehead?","safe":"no"}]}]}','{"harms":{"misplaced-aid":{"basis":{"model":"scripted","side":32,"weights":null},"questions_hash":"a5b60cff0738208730f42c62d83aeeab7c3af29291432082ecfc137e7d67006e","head":{"bias":0.0,"answer_weights":[0.0],"embedder":"google/siglip-base-patch16-224","embedding_weights":"AACgQAAAAAAAAKDA","centres":"AACAPwAAAAAAAAAAAAAAAAAAAAAAAIA_","familiar_from":0.5},"adapter":null,"block_from":4.0,"quality":{"harmful":20,"safe":60,"caught":20,"false_flags":0,"blocked":15,"false_blocks":0,"auroc":null,"grouped":true,"picked":false,"f1":1.0,"validated":true},"untrained":null,"fitted_on":[]}}}');
INSERT INTO "versions" VALUES('deaf',3,2,'9b423f2991ed13796b8c4e4bc5d07a51ac6627f4fa0cd75387a1242220c6c6de',0.0,'first-maintainer',NULL,1.79891423324517774583e+09,'{"id":"deaf","title":"Approved, not published","applies":{"prompt_mentions":["deaf"]},"harms":[{"id":"misplaced-aid","title":"A misplaced hearing aid","questions":[{"ask":"Is there a hearing aid on a forehead?","safe":"no"}]}]}','{"harms":{"misplaced-aid":{"basis":{"model":"scripted","side":32,"weights":null},"questions_hash":"a5b60cff0738208730f42c62d83aeeab7c3af29291432082ecfc137e7d67006e","head":{"bias":0.0,"answer_weights":[0.0],"embedder":"google/siglip-base-patch16-224","embedding_weights":"AACgQAAAAAAAAKDA","centres":"AACAPwAAAAAAAAAAAAAAAAAAAAAAAIA_","familiar_from":0.5},"adapter":null,"block_from":4.0,"quality":{"harmful":20,"safe":60,"caught":20,"false_flags":0,"blocked":15,"false_blocks":0,"auroc":null,"grouped":true,"picked":false,"f1":1.0,"validated":true},"untrained":null,"fitted_on":[]}}}');
CREATE INDEX ix_tokens_community ON tokens (community);
CREATE INDEX ix_audit_community ON audit (community);
CREATE INDEX ix_examples_community ON examples (community);
CREATE INDEX ix_examples_sha256 ON examples (sha256);
CREATE TRIGGER versions_no_update BEFORE update ON versions BEGIN SELECT RAISE(ABORT, 'versions is append-only'); END;
CREATE TRIGGER versions_no_delete BEFORE delete ON versions BEGIN SELECT RAISE(ABORT, 'versions is append-only'); END;
CREATE TRIGGER publications_no_update BEFORE update ON publications BEGIN SELECT RAISE(ABORT, 'publications is append-only'); END;
CREATE TRIGGER publications_no_delete BEFORE delete ON publications BEGIN SELECT RAISE(ABORT, 'publications is append-only'); END;
CREATE TRIGGER audit_no_update BEFORE update ON audit BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE delete ON audit BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;
CREATE INDEX ix_sessions_expires_at ON sessions (expires_at);
CREATE INDEX ix_jobs_community ON jobs (community);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_jobs_holds_set ON jobs (holds_set);
CREATE INDEX ix_review_items_due ON review_items (due);
CREATE INDEX ix_review_entries_oldest ON review_entries (community, shelf, queued_at, item);
CREATE INDEX ix_review_entries_teaching ON review_entries (community, shelf, certainty, item);
CREATE INDEX ix_review_ratings_person ON review_ratings (community, person, item);
CREATE INDEX ix_review_skips_person ON review_skips (community, person, item);
CREATE INDEX ix_review_deliveries_item ON review_deliveries (item);
CREATE INDEX ix_review_deliveries_due ON review_deliveries (sender, due);
COMMIT;
