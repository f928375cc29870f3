SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.approvals (
    id text NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    digest text NOT NULL,
    body text NOT NULL,
    rules text NOT NULL,
    state text NOT NULL,
    expires double precision NOT NULL
);
CREATE TABLE public.archive (
    id bigint NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    body bytea NOT NULL
);
CREATE SEQUENCE public.archive_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.archive_id_seq OWNED BY public.archive.id;
CREATE TABLE public.conversations (
    id text NOT NULL,
    title text NOT NULL,
    kind text NOT NULL,
    route text NOT NULL,
    model text NOT NULL,
    tainted boolean NOT NULL,
    context text NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL
);
CREATE TABLE public.facts (
    id bigint NOT NULL,
    text text NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL
);
CREATE SEQUENCE public.facts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.facts_id_seq OWNED BY public.facts.id;
CREATE TABLE public.firings (
    id bigint NOT NULL,
    schedule_id bigint NOT NULL,
    due double precision NOT NULL,
    finished boolean NOT NULL,
    body text NOT NULL
);
CREATE SEQUENCE public.firings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.firings_id_seq OWNED BY public.firings.id;
CREATE TABLE public.messages (
    id bigint NOT NULL,
    session_id text NOT NULL,
    "position" integer NOT NULL,
    role text NOT NULL,
    text text NOT NULL,
    body text NOT NULL,
    created double precision NOT NULL
);
CREATE SEQUENCE public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    route text NOT NULL,
    body text NOT NULL,
    parts_sent integer NOT NULL,
    attempts integer NOT NULL,
    due double precision NOT NULL
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.records (
    id bigint NOT NULL,
    session_id text NOT NULL,
    turn_id bigint NOT NULL,
    body text NOT NULL
);
CREATE SEQUENCE public.records_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.records_id_seq OWNED BY public.records.id;
CREATE TABLE public.rules (
    id bigint NOT NULL,
    kind text NOT NULL,
    target text NOT NULL,
    created double precision NOT NULL
);
CREATE SEQUENCE public.rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rules_id_seq OWNED BY public.rules.id;
CREATE TABLE public.schedules (
    id bigint NOT NULL,
    body text NOT NULL,
    due double precision
);
CREATE SEQUENCE public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.schedules_id_seq OWNED BY public.schedules.id;
CREATE TABLE public.state (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.turns (
    id bigint NOT NULL,
    session_id text NOT NULL,
    submission text NOT NULL,
    accepted double precision NOT NULL,
    idempotency_key text,
    owner text,
    state text,
    joined_to bigint,
    stopped boolean NOT NULL,
    done boolean NOT NULL
);
CREATE SEQUENCE public.turns_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.turns_id_seq OWNED BY public.turns.id;
ALTER TABLE ONLY public.archive ALTER COLUMN id SET DEFAULT nextval('public.archive_id_seq'::regclass);
ALTER TABLE ONLY public.facts ALTER COLUMN id SET DEFAULT nextval('public.facts_id_seq'::regclass);
ALTER TABLE ONLY public.firings ALTER COLUMN id SET DEFAULT nextval('public.firings_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.records ALTER COLUMN id SET DEFAULT nextval('public.records_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.turns ALTER COLUMN id SET DEFAULT nextval('public.turns_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('1');
INSERT INTO public.approvals VALUES ('13ae58df', 'waiting', 2, '0c405f96e86650397e4738e770be89df4d24356879933ea9cc4671769efffa7f', '{"id":"13ae58df","sessionId":"waiting","turnId":2,"tool":"exec","args":{"command":"echo ran >> ran.txt"},"summary":"echo ran >> ran.txt","reason":"It runs outside the sandbox, with your rights.","expires":1800003600.0}', '[["exec","echo ran >> ran.txt"]]', 'pending', 1800003600);
INSERT INTO public.archive VALUES (1, 'keys', 1, '\x7801bd58ef8fe3b611fd57087d490bd85eefa5410be743515cd3f680a01fee2e088af8b0a0a5b1c5982255925aadb3d8ffbd6f48c9d60f7b9b2b2efd72e715c921396fe6cde33c67aed1e4b3cdf3cb222ba57fd84bad77323f661bfcf2b4c8e8292fa539f09c9f9e3347ff6ec807cccffcc907aab24df62fdb08e948ec9ca2fd6a6bfe627c4b2efda94f2bf183272145b0560b6bf449b42519114a129d3161880a8f315a898ff4148432fd7c47bed1f8e04521835c60e6232c4b23ac2bc8adb2455691f7f27c3aab09076a3c390c05d8c25f3f9656e06671475ff3418f74fa33c68d0d3cfb77ffb4ed46fccd29f166fde68fcbf5fdf2fe1bb1fed366bd163f7c7cfbfbece5134ce1f0c9014656bcc8912c1ef60adb2db2827cee541d943518798f113e3e5f8427ac84ddef3dc54bf0a5f7caf920b4c26db116e781c1408e21c8c2a966e376f733e581479dadc9051501c2dc500e66f9e0943964c02d6d30185226d0013e78c1203b59392a005fb2f0091fe9495675c47d8869d6963288c29217b596661570052fa3afa43bc413a63364fd30ef30088a4c5b7b144d1d7d5d5b178469aa1d106344ebfa0e6e0838b35f29a370bd89d1d98c8971f8c28803879f5fe5fe116150c0cd5a8b8a105396a324b715fb6466fab20a2786039eb30ec7d6a940d7817c0b8c0321d28445d0c589c03542faa580cb2d8032319b3ae87b50af01b7c8faf9af40e8e52389af72647102414700be42fa89bcb4c8274675eea0d158bfcd269bdad99a29e2953c7276b35b0402b2beab411ec06055011c0e27ad8097d8598b7f193166029797f3234c5663c2e51ccb64606b9669753cc710472a54b80ee37b42b0e6c05173b420a25b154a10499b6826a5e877551d4e710a82904ce1bf5c6e6a64de39b37b78413ed45ef97e1d761c1ddee015af008f1453e611d11cd3367136b35a214f0cfe87c6e0d7dceb973518e38d36595ad4edb8c9ba952fe34c9745213462576930ab8db106bf81eb442d4d70a7eb61361a4bbb9df7e9ac4d1294c3e7a150cce7639efd1e03715b46d07760c2642a0b5f805771e1db3ca9f232c63c0a9315ef505f1e894bca84d156d36cf1a56d135d2133c057008d6b425dda60bdd8c7e3cfcda4e1a92d2cc75a9433694ea144ca0940cc751709d8d4fe0ec6ae1c69303af1343d513ef3f2fb866bb12f996641ae15321805ad095e15b4410030dbf00d3c0676f6e973d3a633792513108c6997c11848043b460a1a95b5deca2bd911fdde00b442f9a3800c0023c0819af661e8a4ded2262bf662594e5dde968cfb919c21cdcbe1762f2a99c3fb50338d3140e1bab986eb8d58c6923c2c98b96d4c0a635604298cf31c9a66a5edb08e5d0ed6e662a985bc4c9a24a6a3b855e1e43e442a4076ee95917a9291178bd5a3b8ccbe4c1d174ab8ac350fbed9416ca1624db3f11f89dab54518726c8820e1676c2d05620722e6732383d70fa0ef8973429071d66bb0737cf6471007e629679b431963161eee730ea9e7043967a1c32e599cce90141d01e554e5ba9c1daee6cb3b8a82879321199a257f419a0e2c29e07af013672ccf0ead6589080998fc35f0714f27dd41dec67529e106ab06bb7398c3e60961ce16f908f0ce59ed7850f4f52af981c9bb2fe389ce59450be866a86d1902ae5f01f8cf85f1ba66856c57e67b320716b4f708e0513ac735af80cab760126579e0641e5675b11fa0d649d4d128b61866dd3bd1a248b1bb0bdb1a6da1d851305df0775ea298acea6b1a723663ec5b100b76cecb077f545acf12a423521edb6ccdc111858df83bff27bcad881f3f5bf3b33d82553f32d94ac17fe01bcafe329adc881f59ac8a936d9c27bdc794f81d73801424eab224a943b911903cacbdf95e0b38aab2ee14a517731fcf6ec0e34efd82ad3ef43f612c8a23a44154445b76adf11ae18a03f53fe39c6f4524180e5d3c120e0d08e173a32289ef2baae81cf0e9217423ebe3f25702246a5204889648f54164a46d3376ecf96b36e5f810337dea6464152a767c04a06aa88a9cca8f43aee86c9fd1ba6c305b340946ced954cb45c2114139a9239df111cc970da63700be382e4c3635b0034c600244003ee4d2e4082e8212b6ac0b77944ba439abb65281155b05e9bb88b112703f8264f701f31ea556a00784654b7464b47ba0fa93f571741eca7e938d39e53e2db218f7a3f7784c286c3ed688e3fcc253f9cc845d0c8ca70f130fb66e3c926f455772c92c9e0e3674c92ce40e9a46e07d716894f143a1d0aded87a688be03d73578bf305652d4d064162f61891e082b8eb3cf9f3b58b22b73c664350cd3b10f6e70cc6d77fc8ff9d2ddf8bf2547f7bcc47913d9c5425da1878438442bc9d1a3c2b3e8128f9dd9d98cf1f5a7893476c1abf479db11bf228f6f8588824a015fb15061064731a2fcc859391498f35b4eabfb2009c737ba49f3b76ff3ff2491ce2dbf11638c2affa1733557af03bf20e164689126cc1a237d240d06c741742e9070e2d8ddbfaa5ede60178e223c29517fb8f526b6e8c9f11baf2f1041729b719bf1cbf15d002d4b738547d0ffc3ab340d6fb8df3ab3306598f3655814fdb5818ed9a01a45b1815e09774d9070f3088c1bdd9c3e297497eee236531a2d46021bee483620b71a57aaf0b6bb7599efcc019d001c6ab6302601d704ee68321ba2951d0565ad4ffc80e016562a158a9b1bf9d74f6bdca3ab5bc3362e006f58e26272f6bc8dbdd26db60102dc278e6db36df612bbc1958594e73e2df85aaabbd4fd45877581ce33d410efaa4cdd848f101a06e6bef9c3d7f1393bf8747f8ff616343515fda47512c1dcdd84268642e64d3e10646c810febd5fa4dec07a35135fcb840cb5516972f2f1ca3ff01f20b4234');
INSERT INTO public.archive VALUES (2, 'keys', 1, '\x7801bd58db8e23b711fd15a25f1c039246bb891143790882b5932c60f861770c23f02c065477494d8b4d7648f6f42883f908037ecf2fe613728aec96fa228dbdc13a2fbb9a265924abce3955aca7cc359a7cb6797a5e64a5f4f73ba9f556e6876c835f9e16193de6a5347b9ef3c353e6e89f0df980f9993ffa4055b6c9fe611b211d89ad53b45bdd99bf18df924b7feae34a7ce7494811acd5c21a7d146d4946849244674c18a2c2638c56e2961e8350a69fefc8371a1fbc2864900bcc7c806569847505b955b6c82af25e9e4e6735e1408d2787a1005bf8ebfbd20adc2ceee86b3ee8818e7fc6b8b18167ffee5bdb6ec45f9d12afd7afffb85cbf5abefa42acbfdcacd7e2bbdb379f67cf0b5c3b1996de2b1fa409589dc351c927aa8095fcf78f6bb6292bb6e94816f73b85d32c32e9f6ecdfac96a1c410efea5701477b7efe30b0cdfee9ccdeff82c5ee62b770e1e942eca35685527c6bad4310b2e70ff0006ca6335e3857413e77aa0eca1a1ceb1d4ecc5e67fff3c157c2ee769ea2ef39563be57c105a21483825dc888b0672f166e158f3a5edf647cad935b5b335b9a022aeba7b3f65dd2c1f9c327b78354b1bb06bba216502ed11ba670c32369423b8f6876401be0216655547b80ea198b5a50ca2b0e445ada561df0a2f638827beef8779870196336ded41347584486d5d10a6a9b6001a03b1ae6fe0868033fb95326a1ed0d98c8971f8c2883db3c6af72ff00f41670b3d6a22250c172e0725bb14f665839afeac1d2c5b1752a500fb07120df007b81401061c1953811718d21fd5481cb2d0205129c23d707f552e040956efe0b21f4f281c467cca914041d03f0195443e4a5850c44c6cc1c341aebb701192776980ee38857f2c0a2c46e1100647d5343f310835585e0309c3488eec5d65afccb1163017379398fd16435269ccfb14c06eecc32ad8ee780179e7a9da04285cb617c47006b8e386a460b101dc96da84dea9828fa755587639c02109229fca7e3a606f34ec4ecc30b7da3f6c2f7cb61c7d1e10d5ef142e04131651e80e648db946a588c0b79e4e0bf6f0c7ecdbd7e5e8331de6893a545dd8e9bac5b3989bb2c0aa1815da591106cc41afc06ad133564dd1d2fc36c3496763bedd3599b1094e1735f284e43637a7e8381b82d47d077c184c994cd3e81aee2c2d77552e565c43cf2a9156f91161f8833e144265753b6f8d2b649aec00ce81582c639a12e6db05eece2f1e766d2f0d41696632db2b034c75082720221e67201046c6a7f0363178e34189d789a1e299f79f95dc325842f596621ae15188c84d604af0ada0000ac367c038f81ad7dfc58da74262f3001604cbb0cc62022d8314ad028adf5565e6047f47b83a015ca1f38d94311e0404dbb3074526f6993153bb12ca72e6f4b8efb819c21cdcbe1762f2a99c3fb28c21a631085cbe61ace37621953f23061e6b63109c65c112418e7394ab195b6c33c763e589b8ba516f23c69424c4771abc2c95d88520076ee94917ac2c8b3c5ea419c679fa77655559728e1b2d6dcfb668b1a31966d6336fe3d49bbb68021634304093f636b29801d14311f8b0c5e3f087d2f9c13818cb35e0a3be3b33f82d8b34e39dbeccb885978b8e71ca8e704396751879d599cce902a3a42945396eb383b5ccd9777140b1e26433234237f419af65c52c0f5d027662ccf0eade512112560f2d7c0c7bd9c74077913d725c20d560d766798c3e61130678b7c0478e794253d24fa72967ccfe2dda7f124e75cfc0b94fb7824c81070fd0a81ffd830a65a7d9afff0da50e61b327b2ee45f01c0233ac7352f04956fc122cae581937958d5c56e10b5ee79301ac51643d6bd152d9214bbbbb0add116153b12a60bfec64b2493557da9869ccd18fb16c2829df3f2de1f94e607c898209d90f2d8e6ceec1d51d888bff17fc2db8af8cd76677eb407a8ea2d8bad14fc07be21ed2fa3c98df89e8b5571b48df3a4779812bf630e228512755992d4a1dc08943c5c7bf3bd16705465dd31965eac7d3cbb818e3bf52f6cf5beff0963b138020d624574c7ae355e03ae3850ff33cef9938802c3d0c52361df40103e16154953a6a8000c4e804f0fa12bac8fcb5f0048ac4901102d41f501323a2963c79ebe66538d0f91e953278355c8d8f11180aca12a722a3f0cb5a2b37d8ad67983d9a2091899b329978b1447807292473ae3a3309f3798de00f1c57161b2a9113b84094a0004e0432e4d0e70112a61cb75e19672099a73d5562aa862ab50fa2e225602ee4728d9f14a3f8a07a915e401b06c890e1ced3e50fdc97a1c9d86b2df6463a6dc874516713f7a8f474261f331e9c6fc8a0d883106c6d387c483ad2b8fe46be84a2e99e1696f43476621b7a86904de17fb46193f2c14bab5fdd034a26fa1750dde2f1c2b296ad464162f6189d60d571c279f3f7561c92ecc198bd510a6631f5cd198ebeef81ff9d2ddf897c8d13d2f71de2476315157687d0187e880397a5078169df1d8999dcd185f7f4aa4b10b5e94cfeb8ef8153cbe0611852a057ac5850a2b389211e50766e5b0c09cdf729add07241cdfe8aacc5fbfcdff53443ab7fc468a31cafcfbced59cbdf6fc828493518b347d2b718ea4c1e01844a70409278eddfdabf2e515756114e14989fcc3ad3771879e1cbff1fa041124b719ef327e39be0d9065692ee808fa7f7895a6e10db7896716a60a73ba0c17455f35a86336c846b1d840af98bb2620dc1c8171a3abd32789eedc5dbccb94468b91a0865b920dc4adc6952abcedae5de66bb3472700879a2d8c24e09cc01d4d564374e0634159eb637c40a4e635777363f75a8595f8cfbf7ffe0997a92c4a72eeb74277a5ba495d5c744a17687ca3aae1d5cad44db845c160906ebef8f20ff1593af8840f394a632afa39eb54cb729312a56db7c77b42355ae0c37ab57efd3af675d1701a7e5da0752a8bf39767c6da7f01e1a96cd8');
INSERT INTO public.archive VALUES (3, 'waiting', 2, '\x7801bd58ef8fdbb811fd57087db916b0bddea0690b15b8a248af6d80c37d4872288a3a58d0d2d8e2992255925aafbbd8ffbd6f48c9d60f7b7b2972fd9278457248ce7bf36638cf996b35f92c7f7e596495f40f3ba9f55616872cc72f4f8b8c9e8a4a9a3dcff9e773e6e85f2df980f9993ff940759667ffb0ad908ec4d629daad36e64fc61fc9a53ff569257ef424a408d66a618d3e89634546848a44674c18a2d2638c56e2133d05a14c3fdf916f353e7851ca201798f908cbd208eb4a72ab6c91d5e4bd3c9fce6ac2815a4f0e4301b6f0d70f3610b693419c7050270d2f33f888b15ffd608fb9f88b53e2cdfacdef96ebfbe5fd5bb1fe7dbe5e8b1f3fbdfb75f6f2196670f07479236b5ee448960f3b85ad165949be70aa09ca1a8c7cc0081f9d2fc11356c2ee769ee205f8c23be57c105ae1a658db480783811cbb3f0ba7868ddbed4f54041e75b6211754040773433598e58353669f01b3b4c1604899407bdcff0583ec60e5a80474c9c2677ca427593711f3219ed9913d545af2a2d1f051c015bc3cfd1127916e1f4f98ce90f5c3bcc3801099b6f620da2622db58178469eb2dd062349be60e6e0838b35f29a3e646673326c6e10b23f64c3dbf2afc232850c2cd5a8b9ac027cb0c296ccd3e999df7b20a2786039eb30ec7a35381ae03f90e188335d6090bc2c589c03542cad07c0de00a0ba04c8ca40efa1ed46bc02db27efe2b107af948e29b02119c40d011806f107aa2a82c6289519d3b6834d66f9367533b1b3345bc96078e6c768b00219bbb06c2010c5635c0613a6905bcc4d65afccb88b10ab8a29a1f61b21a132ee75826031bb34cabe339863852a9c275183f10c85a0047cd6c01a38f2a54109163929814a2dfd54d38c529202199d27fbdd8d488bc7364f7f0427ce878e5fb75d87174788357bc023c424c9947b039866dd26b56b5529e18fc8fadc1afb9d72f6b30c61be5595ad4ed9867ddca9771a4cbb2141adc55dab3795636f80d5a271a69823b5da7d9682ced76dea7b3360950a6cf43a958cbc73afb3d06e2b68ca0efc084c99412be4278e2c2b775521555e43c929215ef4585a8bb2293ab69b4f8ca1e935c2132a057008d3dd75436582f76f1f8b8e9546de3f0d41696632d72ae34a75021e40420e69c8b006c1b7f0763578e34189d789a9ea89879f943cb79d8572cb310d71a118c84d606af4aca4100561bbe81c7c0d63e7d69d87426af4402c89876198c4144b06394a0515aebadbc121dd1ef2d402b953f080f9122f6bfa65d183aa9b79467e54e2caba9cb8f15e37e206748f372b8dd8b5a16f03e2a99d618a070dd5ccbf9462c634a1e26ccc2b626d1982b8244e3a2403db3d27698c72e073b1662a985bc4c9a04a6a3b855e9e42e44294074ee94917a1291178bf5a3b8ccbe4c1d274ab8ec681e7cbb45a1858c358dc6bf2569d71634646e8820e1676c2d05b88322e64b99c1eb07d0f7c23911c838eb35d8999ffd11c49e75cad9765f45cec2c37dcc21f49c20e72ceab04bf8a533a48a8e8072ca725dcc0e57f3e51dc582270a6134340bfe9234edb9a480eba14f1cb13c3b1c2d9788280193bf063eee75a03bc8bbb82e05dc60d56077a6396c9e4073b6c8478077ced58e87445fcf921f59bcfb349ee49c2b682139690b1902ae5f03f82f85f17acd8a925d99efc9ecb9a0bd078147e11cd7bc022adf824594cb03278bb06acadd00b5ae441d8d628b61d4bd174724297677698f465b54ec48982ef83b2f914c56cdb51a723663ec5b080b762eaa077f505acf02a413521ecb3766ef88422efecaff096f6be287cfc6fc640f50d54f2cb652f01ff886b4bf8c2673f1772e56f905e33ce91da6c4ef9803a450a22e2b923a54b940c9c3b537df6b0147d5d69d62e9c5dac7b35be8b853ffc6561ffb9f30168b238441ac8836ec5ae335e88a03f53fe39c3f8828304c5d3c12f62d04e14b59918aef2b55d199f0e9217423eae3f25708126b5210444b84fa801969db8c1d7bfe9a4d353ec4489f3a1951858c1d1f01c81aaa26a78ac3502b3adb67b42e1bcc164dc8c8319b72b948388294933cd2191fc17cd9607a03e08be3c264db003bc004250003f0a190a600b90895b0e5ba704b85449873d55629a8e251a1f45d44ae04dc8f50b2fb80798f522bc8036879243a30da3d50fdc97a1e9d87b25f64630eb9cf8b2cf27ef41e8f0185cdc735e238bef0543e2b61c781f1f461e0c1d68d47f22d762597ccf8b4b7a10b6621b7a86904de17fb56193f2c14bab5fdd014d1f7d0ba16ef17c64a8a063599c54b58a2ffc115c7d9e7cf1d2cd9953963b11ad274ec831b1a73db1dff63bc7437fe6fc1d13d2f71de24763151d7e81f81876823397a5478165df8d8999dcd185f7f1a486317bc2a9fb71df133e2f8164514aa14e815172aace04846541c382a8705e6fc96d3ec3e08c2f18d6ecafceddbfc3f45a473cb2fa418a3ccbfef5ccdd96bcf2f483819b5481b668d919e4983c13189ce09124e1cbbfb67e5cb1beac22cc29392db9468bd890d7a72fcc6eb134490dc66dc64fc727c1f20cbd25cd111f4fff02a4dc339f75a6716a60a73be0c17457f6e51c7e4c846b1d840af84bb2608b83903e34637a74f12dda5bbb8c994468b91a0865b922dc4adc1956abced6e5de63bb3472700879a2d8c41c039813b9aac866863c782b2d1277e40700b2ba50ac5cd8de2edd31af7e8f256f7e605d62d57b798973d6fd0778a0fdd4d96c3ff84d618778cc5b7dfc6c631da679bec2576856b8b929efbb5d06da9ee5217189dd605bacfa88a7877659a367c42c16160fbed6fdec467ede0d3fd3dda5ca8ada9ec27ad5331cc5d4ed4c6a89479938f8472b6c487f56afde6b7b1318c8ed5f0eb02bd57595ebebc3059ff0371504320');
INSERT INTO public.conversations VALUES ('keys', 'Who has the spare key?', 'chat', 'telegram:7', '', false, '{"model":"openai/scripted","scale":0.98,"used":588}', 1800000000, 1800000000);
INSERT INTO public.conversations VALUES ('waiting', 'Note that you ran.', 'chat', '', '', false, '{"model":"openai/scripted","scale":0.96,"used":553}', 1800000000, 1800000000);
INSERT INTO public.messages VALUES (1, 'keys', 0, 'user', 'Who has the spare key?', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)"}', 1800000000);
INSERT INTO public.messages VALUES (2, 'keys', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c3x0","name":"read_file","args":{"path":"notes.txt"}}]}', 1800000000);
INSERT INTO public.messages VALUES (3, 'keys', 2, 'tool', 'The spare key is with Noor.
', '{"role":"tool","call_id":"c3x0","name":"read_file","text":""}', 1800000000);
INSERT INTO public.messages VALUES (4, 'keys', 3, 'assistant', 'Noor has it. 🔑', '{"role":"assistant"}', 1800000000);
INSERT INTO public.messages VALUES (5, 'waiting', 0, 'user', 'Note that you ran.', '{"role":"user","text":"","note":"(Now: Fri 2027-01-15 08:00 UTC)"}', 1800000000);
INSERT INTO public.messages VALUES (6, 'waiting', 1, 'assistant', '', '{"role":"assistant","calls":[{"id":"c5x0","name":"exec","args":{"command":"echo ran >> ran.txt"}}]}', 1800000000);
INSERT INTO public.outbox VALUES (1, 'telegram:7', '{"session_id":"keys","text":"Noor has it. 🔑","turn_id":1}', 0, 0, 0);
INSERT INTO public.records VALUES (1, 'keys', 1, '{"ts":"2027-01-15T08:00:00.000+00:00","sessionId":"keys","status":"ok","model":"openai/scripted","iteration":2,"userInput":"Who has the spare key?","response":"Noor has it. 🔑","logSummary":"Used read_file. Noor has it. 🔑","toolCalls":[{"name":"read_file","args":{"path":"notes.txt"},"status":"ok","result":"The spare key is with Noor.\n"}],"recoveries":[],"usage":{"inputTokens":1127,"outputTokens":15,"cachedTokens":0,"requests":2,"modelSeconds":0.042,"promptSeconds":0.0,"loadSeconds":0},"turnId":1,"seconds":0.0,"files":[],"answeredWith":null}');
INSERT INTO public.rules VALUES (1, 'exec', 'uptime', 1800000000);
INSERT INTO public.state VALUES ('telegram.offset', '41');
INSERT INTO public.turns VALUES (1, 'keys', '{"session_id":"keys","text":"Who has the spare key?","route":"telegram:7","options":{"approvals":"deny"}}', 1800000000, NULL, '21596-20285238', NULL, NULL, false, true);
INSERT INTO public.turns VALUES (2, 'waiting', '{"session_id":"waiting","text":"Note that you ran.","options":{}}', 1800000000, NULL, '21596-20285238', '{"start":0,"iteration":1,"model":"openai/scripted","usage":{"inputTokens":542,"outputTokens":11,"cachedTokens":0,"requests":1,"modelSeconds":0.026,"promptSeconds":0.0,"loadSeconds":0}}', NULL, false, false);
SELECT pg_catalog.setval('public.archive_id_seq', 3, true);
SELECT pg_catalog.setval('public.facts_id_seq', 1, false);
SELECT pg_catalog.setval('public.firings_id_seq', 1, false);
SELECT pg_catalog.setval('public.messages_id_seq', 6, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, true);
SELECT pg_catalog.setval('public.records_id_seq', 1, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 1, false);
SELECT pg_catalog.setval('public.turns_id_seq', 2, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_once UNIQUE (schedule_id, due);
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_in_order UNIQUE (session_id, "position");
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_by_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
CREATE INDEX approvals_by_turn ON public.approvals USING btree (turn_id);
CREATE INDEX conversations_by_update ON public.conversations USING btree (updated);
CREATE INDEX records_by_session ON public.records USING btree (session_id, id);
CREATE INDEX records_by_turn ON public.records USING btree (turn_id);
CREATE INDEX schedules_by_due ON public.schedules USING btree (due);
CREATE INDEX turns_by_session ON public.turns USING btree (session_id);
CREATE INDEX turns_unfinished ON public.turns USING btree (session_id, id) WHERE (NOT done);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.conversations(id) ON DELETE CASCADE;
