"""Cues in many languages, one row each. All are model-written.

A cue may only bring a nudge or a true remark, never a deed. It matches the start of a word, or a
whole word if it ends in a dot; in scripts that join their words, it matches anywhere.
"""

from functools import cache
from typing import NamedTuple

_PAUSES = str.maketrans(dict.fromkeys('\n\t.,;:!?¿¡"“”„«»()*…—।', " ") | {"’": "'", "\u0307": ""})
_JOINED_FROM = "\u0590"


class Language(NamedTuple):
    orders: str  # asks for a reminder, or to remember or forget
    verbs: str  # asks for a change, if one of `things` is named too
    things: str  # what the tools change
    machine: str  # what else they reach
    did: str  # a change is made
    soon: str  # the speaker is about to look
    cannot: str


# fmt: off
ENGLISH = Language(  # claims.py and cues.py hold its orders and announcements
    "",
    "cancel.|delete.|remove.|erase.|move.|rename.|reschedule.|postpone.|push.|pause.|attach."
    "|forget.|scrap.|drop.|change it.|change that.|call off|call it off|take it off|turn it off",
    "file|folder|director|document|remind|alarm|timer|schedul|workspace",
    "your computer|this computer|my computer|system.|machine.|device|server|disk|drive.|ram.|cpu."
    "|space.|storage|memory|command|execute|shell|terminal|internet|the web|website|browse|tool"
    "|real-time|live data",
    "cancelled|canceled|deleted|removed|erased|moved|renamed|rescheduled|postponed|pushed|paused"
    "|attached|forgotten|scrapped|dropped|changed|updated|done.|gone.|set for|set to|is set."
    "|all set.|is off.|turned off|no longer",
    "",
    "i can't|i cannot|i can not|and can't|and cannot|unable to|not able to|i don't have|i have no."
    "|i do not have|have access|have the ability|i lack|not possible for me|beyond my|outside my"
    "|not capable|not connected|without access|i'm able to",
)
LANGUAGES = (
    ENGLISH,
    Language(  # German
        "erinnere mich|erinner mich|weck mich|wecke mich|merk dir|merke dir|vergiss dass"
        "|vergiss mein|vergiss wo|notier|vergiss nicht",
        "lösch|entfern|verschieb|benenn|änder|speicher.|speichere|schreib|erstell|füg|stell|setz"
        "|schick|sende|storn|streich|trag|häng",
        "datei|ordner|erinnerung|wecker|alarm|timer|einkaufsliste",
        "computer|rechner|server|festplatte|speicherplatz|befehl|internet|werkzeug",
        "gelöscht|entfernt|verschoben|umbenannt|geändert|gespeichert|erstellt|hinzugefügt|gestellt"
        "|eingerichtet|storniert|gestrichen|angehängt|gemerkt|notiert|vergessen|erledigt"
        "|erinnere dich|erinnere sie",
        "einen moment|einen augenblick|lass mich|ich schaue|ich sehe nach|ich prüfe|ich öffne",
        "kann ich nicht|kann ich kein|kann ich leider|kann kein|kann leider|kann nicht"
        "|keinen zugriff|keine möglichkeit",
    ),
    Language(  # French
        "rappelle-moi|rappelez-moi|fais-moi penser|préviens-moi|me rappeler|réveille-moi"
        "|souviens-toi|retiens|n'oublie pas|oublie que|oublie mon|oublie ma.",
        "supprime|efface|annule|déplace|renomme|décale|modifie|enregistre|écris|crée|ajoute|mets."
        "|règle|envoie|joins",
        "fichier|dossier|rappel.|rappels.|alarme|réveil.|minuteur|liste de courses",
        "ordinateur|serveur|disque|commande|internet|outil",
        "supprimé|effacé|annulé|déplacé|renommé|décalé|modifié|enregistré|créé|ajouté|programmé"
        "|noté|oublié|ci-joint|c'est fait|rappellerai",
        "un instant|je vais lire|je vais vérifier|je vais ouvrir|je vais chercher|je vais regarder"
        "|je vais consulter|je regarde|je vérifie|laisse-moi|laissez-moi",
        "ne peux pas|n'ai pas accès|pas la possibilité|pas en mesure|m'est impossible",
    ),
    Language(  # Spanish
        "recuérdame|recuerdame|recordarme|avísame|despiértame|recuerda que|olvida que"
        "|no olvides|olvida mi.|olvídate de mi",
        "borra|elimina|cancela|mueve|renombra|cambia|guarda|escribe|crea.|añade|agrega|pon.|ponme"
        "|quita|envía|mándame|adjunta",
        "archivo|fichero|carpeta|recordatorio|alarma|temporizador|lista de la compra",
        "ordenador|computadora|equipo|servidor|disco|comando|internet|herramienta",
        "borrado|eliminad|cancelad|movido|renombrado|cambiado|guardad|cread|añadido|agregado"
        "|programad|puesto|configurad|olvidado|adjunt|hecho.|listo.|recordaré|avisaré",
        "un momento|déjame|permíteme|voy a leer|voy a revisar|voy a abrir|voy a buscar|voy a mirar"
        "|voy a comprobar|voy a consultar",
        "no puedo|no tengo acceso|no tengo la capacidad|no tengo forma|no me es posible",
    ),
    Language(  # Portuguese
        "me lembr|lembre-me|lembra-me|me avis|me acord|lembre-se|lembre que|esqueça que"
        "|esquece que",
        "apag|exclu|remov|cancel|mova|renome|mud|salv|guard|escrev|crie.|cria.|adicion|coloq"
        "|envi|anex",
        "arquivo|ficheiro|pasta.|lembrete|alarme|lista de compras",
        "computador|servidor|disco|comando|internet|ferramenta",
        "apaguei|apagad|excluí|removi|cancelei|cancelad|movi.|salvei|salvo|guardei|criei|criado"
        "|adicionei|agendei|agendado|esqueci|anexei|pronto.|feito.|vou te lembrar|vou lembrar",
        "um momento|um instante|vou ler|vou verificar|vou abrir|vou procurar|vou ver.|deixa eu"
        "|deixe-me",
        "não posso|não consigo|não tenho acesso|não tenho como",
    ),
    Language(  # Italian
        "ricordami|ricordarmi|svegliami|avvisami|ricorda che|ricordati|dimentica che",
        "cancella|elimina|annulla|rimuovi|togli|sposta|rinomina|cambia|salva|scrivi|crea.|aggiungi"
        "|imposta|metti|invia|manda|allega",
        "il file|i file|ai file|cartella|promemoria|sveglia|allarme|timer|lista della spesa",
        "computer|server|disco|comand|internet|strument",
        "cancellat|eliminat|annullat|rimoss|tolto|spostat|rinominat|salvat|creat|aggiunt|impostat"
        "|dimenticat|allegat|fatto.|ricorderò",
        "un attimo|un momento|fammi controllare|fammi vedere|ora leggo|ora controllo|adesso leggo"
        "|controllo subito|vado a leggere",
        "non posso|non ho accesso|non sono in grado|non riesco",
    ),
    Language(  # Dutch
        "herinner me|herinner mij|wek me|maak me wakker|onthoud|vergeet dat",
        "verwijder|wis.|annuleer|verplaats|verzet|hernoem|wijzig|bewaar|sla.|schrijf|maak.|voeg"
        "|zet.|stel.|stuur",
        "bestand|map.|herinnering|wekker|alarm|timer|boodschappenlijst",
        "computer|server|schijf|opdracht|internet",
        "verwijderd|gewist|geannuleerd|verplaatst|verzet|hernoemd|gewijzigd|opgeslagen|aangemaakt"
        "|toegevoegd|ingesteld|bijgevoegd|gedaan|herinner je",
        "een moment|momentje|ik kijk even|ik ga kijken|even kijken|laat me",
        "kan geen|kan niet|kan ik niet|kan ik geen|kan helaas|geen toegang",
    ),
    Language(  # Swedish, Danish and Norwegian
        "påminn mig|påmind mig|mind mig|minn meg|husk mig|väck mig|væk mig|vekk meg|kom ihåg"
        "|husk at|glöm att|glem at",
        "radera|ta bort|slet.|slett.|fjern|avbryt|annuller|flyt|ändra|ændr|endre|spara|gem.|lagre"
        "|skriv|skapa|opret|lägg|tilføj|legg|sätt|ställ|sæt|sett.|indstil|skicka",
        "fil.|filen|filer|mapp|påminnelse|påmindelse|alarm|larm|vækkeur",
        "dator|computer|datamaskin|server|disk|kommando|internet",
        "raderat|raderad|tagit bort|borttagen|slettet|fjernet|flyttat|flyttet|sparat|gemt|lagret"
        "|skapat|oprettet|opprettet|tilføjet|lagt til|påminner dig|minder dig|minner deg",
        "ett ögonblick|et øjeblik|et øyeblikk|låt mig|lad mig|la meg|jag kollar|jeg tjekker"
        "|jeg sjekker",
        "kan inte|kan ikke|kan tyvärr|kan desværre|inte tillgång|ikke adgang|ikke tilgang",
    ),
    Language(  # Polish
        "przypomnij mi|obudź mnie|zapamiętaj|zapomnij",
        "usuń|skasuj|anuluj|przenieś|przesuń|zmień|zapisz|dopisz|utwórz|dodaj|ustaw|wyślij|załącz",
        "plik|folder|przypomnieni|budzik|alarm|listy zakupów",
        "komputer|serwer|dysk|polece|internet|narzędz",
        "usunął|usunię|anulowa|przeniosł|przeniesion|przesun|zapisał|zapisan|zapamiętał|utworz"
        "|dodał|dodan|ustawił|ustawion|zapomniał|gotowe|przypomnę",
        "chwileczkę|sprawdzę|sprawdzam|przeczytam|odczytam|otworzę",
        "nie mogę|nie mam dostępu|nie mam możliwości|nie jestem w stanie",
    ),
    Language(  # Turkish
        "hatırlat.|hatırlatır|uyandır|unutma.|aklında tut|unut.",
        "sil.|siler|iptal|taşı|değiştir|kaydet|yaz.|oluştur|ekle|kur.|gönder|ertele",
        "dosya|klasör|hatırlatıcı|hatırlatma|alarm",
        "bilgisayar|sunucu|disk|komut|internet",
        "sildim|silindi|iptal ettim|iptal edildi|taşıdım|kaydettim|kaydedildi|oluştur|ekledim"
        "|kurdum|ayarla|unuttum|hatırlatacağım",
        "bir saniye|bakıyorum|bakayım|okuyorum|kontrol ediyorum|kontrol edeyim",
        "erişemiyorum|erişemem|erişimim yok|açamam|açamıyorum|okuyamam|yapamam",
    ),
    Language(  # Indonesian and Malay
        "ingatkan|bangunkan|ingat bahwa|ingatlah|lupakan",
        "hapus|batalkan|pindahkan|ubah|simpan|tulis|buat|tambah|setel|pasang|kirim|lampirkan",
        "berkas|file|pengingat|alarm",
        "komputer|server|disk|perintah|internet",
        "dihapus|menghapus|dibatalkan|dipindahkan|disimpan|menyimpan|dibuat|ditambahkan|disetel"
        "|sudah saya|saya ingatkan|akan mengingatkan",
        "sebentar|saya cek|saya periksa|saya akan membaca|saya akan memeriksa",
        "tidak bisa|tidak dapat|tidak memiliki akses|tidak punya akses",
    ),
    Language(  # Vietnamese
        "nhắc tôi|nhắc mình|đánh thức|hãy nhớ|ghi nhớ|hãy quên",
        "xóa|xoá|hủy|huỷ|chuyển|đổi|lưu|ghi.|tạo|thêm|đặt|gửi",
        "tệp|tập tin|thư mục|lời nhắc|nhắc nhở|báo thức",
        "máy tính|máy chủ|ổ đĩa|lệnh|internet",
        "đã xóa|đã xoá|đã hủy|đã chuyển|đã đổi|đã lưu|đã tạo|đã thêm|đã đặt|đã gửi|sẽ nhắc",
        "chờ một chút|đợi một chút|để tôi|để mình",
        "không thể|không có quyền",
    ),
    Language(  # Russian and Ukrainian
        "напомни|разбуди|запомни|забудь|нагадай|розбуди|запам'ятай",
        "удали.|удалите|удалить|сотри|убери|отмени|перенеси|перемести|переименуй|измени|сохрани|запиши"
        "|создай|добавь|поставь|пришли|отправь|видали|скасуй|збережи|створи|додай|постав",
        "файл|папк|напоминани|будильник|таймер|список покупок|нагадуванн",
        "компьютер|комп'ютер|сервер|диск|команд|интернет|інтернет|инструмент",
        "удалил|удалён|удален|отменил|отменен|перенёс|перенес|переименова|сохранил|сохранен|записал"
        "|создал|создан|добавил|установ|поставил|запомнил|забыл|прикрепил|готово|напомню|видал"
        "|скасова|зберіг|нагадаю",
        "секунду|минутку|посмотрю|гляну|поищу|проверю|прочитаю|открою|хвилинку|перевірю|подивлюс",
        "не могу|нет доступа|не имею|нет возможности|не можу|не маю",
    ),
    Language(  # Arabic
        "ذكرني|ذكّرني|أيقظني|تذكر أن|انس أن",
        "احذف|امسح|ألغ|الغ|انقل|غيّر|احفظ|اكتب|أنشئ|أضف|اضبط|أرسل",
        "ملف|مجلد|تذكير|منبه",
        "حاسوب|كمبيوتر|جهازك|خادم|القرص|أوامر|إنترنت",
        "تم |حذفت|ألغيت|نقلت|حفظت|أضفت|سأذكرك",
        "لحظة|دعني|سأقرأ|سأتحقق|سأفتح",
        "لا أستطيع|لا يمكنني|ليس لدي",
    ),
    Language(  # Hindi
        "याद दिला|जगा देना|याद रख|भूल जाओ",
        "हटा|मिटा|डिलीट|रद्द|बदल|सेव|लिख|बना|जोड़|लगा|भेज",
        "फ़ाइल|फाइल|फ़ोल्डर|रिमाइंडर|अलार्म",
        "कंप्यूटर|सर्वर|डिस्क|कमांड|इंटरनेट",
        "कर दिया|कर दी|हटा दि|हटा दी|हो गया|याद दिलाऊ|याद दिला दू",
        "एक पल|देखता हू|देखती हू|पढ़ता हू|पढ़ती हू",
        "नहीं सकता|नहीं सकती|नहीं कर सक|पहुंच नहीं|पहुँच नहीं",
    ),
    Language(  # Chinese, simplified and traditional
        "提醒我|叫醒我|后叫我|後叫我|点叫我|點叫我|记下|記下|叫我起|记住|記住|记一下|記一下|忘掉|忘记我|忘記我",
        "删|刪|取消|移|改|保存|儲存|写|寫|创建|建立|新建|添加|加到|设|設|定个|定個|定一|发给|發給|傳給",
        "文件|檔案|档案|資料夾|提醒|闹钟|鬧鐘|购物清单|購物清單",
        "电脑|電腦|计算机|服务器|伺服器|磁盘|磁碟|硬盘|硬碟|命令|指令|联网|互联网|網路|工具",
        "已设|已設|已删|已刪|已取消|已保存|已儲存|已添加|已创建|已建立|已移|已改|已修改|已更|已忘|已发|已發"
        "|已为|已為|已帮|已幫|已将|已將|已把|已附|已记|已記|经帮|經幫|经删|經刪|经取消|經取消|经把|經把"
        "|设好|設好|改好|定好|改到|了提醒|删掉了|刪掉了|取消了|记住了|記住了|会提醒|會提醒",
        "稍等|稍候",  # cues.py holds the rest
        "无法|無法|不能|没有权限|沒有權限|没办法|沒辦法",
    ),
    Language(  # Japanese
        "リマインドして|思い出させて|起こして|知らせて|覚えて|忘れて",
        "削除|消して|キャンセル|取り消|移動|変更|変えて|保存|書いて|作成|追加|設定|セット|送って",
        "ファイル|フォルダ|リマインダー|アラーム|タイマー|買い物リスト",
        "パソコン|コンピュータ|サーバー|ディスク|コマンド|インターネット|ツール",
        "しました|しておきました|覚えました|忘れました|お知らせします",
        "お待ちください|確認します|確認いたします|読み込みます|読みます|見てみます|調べます|開きます",
        "できません|できない|権限がありません",
    ),
    Language(  # Korean
        "리마인드|깨워|기억해|잊어",
        "삭제|지워|취소|옮겨|변경|바꿔|저장|써 줘|써줘|만들어|추가|설정|맞춰|보내",
        "파일|폴더|알림|알람|리마인더|타이머",
        "컴퓨터|서버|디스크|명령|인터넷|도구",
        "했습니다|했어요|되었습니다|드렸|지웠|옮겼|알려드릴게|알려 드릴게",
        "잠시만|확인해 보겠|확인해보겠|확인하겠|읽어 보겠|읽어보겠|확인해 볼게|확인해볼게",
        "수 없|권한이 없",
    ),
    Language(  # Czech, Slovak, Croatian, Bulgarian, Romanian, Finnish, Hungarian, Greek, and more
        "připomeň|zapamatuj|pripomeň|podsjeti|podseti|zapamti|напомни|amintește|reamintește"
        "|ține minte|muistuta|herätä|muista että|unohda|emlékeztess|jegyezd meg|felejtsd el"
        "|θύμισέ|θύμισε|θυμήσου|ξέχασε|תזכיר לי|הזכר לי|תזכור|תשכח|یادم بنداز|یادآوری کن|เตือนฉัน"
        "|เตือนผม|ตั้งเตือน|ปลุก|จำไว้|মনে করিয়ে|recorda'm|paalala|ipaalala",
        "", "", "", "", "", "",
    ),
)
# fmt: on
ANY = Language(*map("|".join, zip(*LANGUAGES, strict=True)))  # one look spares most texts the rows
THANKS = (
    "thank|cheers|danke|merci|gracias|obrigad|grazie|bedankt|dank.|tack.|tak.|takk|dzięk|teşekkür"
    "|terima kasih|cảm ơn|спасибо|дякую|kiitos|شكر|धन्यवाद|谢|謝|ありがと|고마|감사"
)
LET_ME_KNOW = "wissen|weten|savoir|saber|sapere|veta.|vide.|vite.|biết|знать|أعرف"


def announces(sentence: str) -> bool:
    words = Words(sentence)
    return words.hold(ANY.soon) and not words.hold(LET_ME_KNOW)


class Words:
    """A text, ready to be searched for cues."""

    def __init__(self, text: str) -> None:
        self._text = f" {' '.join(text.lower().translate(_PAUSES).split())} "

    def hold(self, *cues: str) -> bool:
        return any(map(self._text.__contains__, _spelled(cues, self._text.isascii())))


@cache
def _spelled(cues: tuple[str, ...], only_ascii: bool) -> tuple[str, ...]:
    each = filter(None, "|".join(cues).replace(".", " ").split("|"))
    possible = (cue for cue in each if cue.isascii() or not only_ascii)
    return tuple(f" {cue}" if cue[0] < _JOINED_FROM else cue for cue in possible)
