"""The words by which a reply or a request shows what it means. One row a language.

These are heuristics. A language that is missing has no prelude, so its doubtful calls do not run;
and provenance, which needs no words, holds in every language.
"""

import re

from lodger.core.patterns import deferred

_I_WILL = (
    r"\b(?:i['’]ll|i will|i shall|i['’]?m going to|i am going to|i(?: \w+ly| first| now| still)? "
    r"(?:need|have|want) to|i['’]d like to|i must|i should|let me|let['’]s|we['’]ll|we need to"
    r"|allow me to)(?: (?:now|first|just|then|also|next|\w+ly|go ahead and|try to|need to|have to"
    r"|proceed to|start by|begin by))*"
)
_DO = (
    r"(?:call|us(?:e|ing)|run|invok|execut|dispatch|read|check|open|look|see|view|review|access"
    r"|browse|take a look|have a look"
    r"|fetch|list|search|find|get|grab|retriev|pull up|inspect|examin|verify|load|sav|writ|creat"
    r"|edit|updat|add|append|delet|remov|send|set|schedul|stor|try|retry|do (?:that|this|it|so))"
    r"(?:e|n?ing|ting)?\b"
)


def _cue(*rows: str) -> re.Pattern[str]:
    return deferred("(?im)" + "|".join(rows))


# The speaker is about to act.
INTENT = _cue(
    rf"{_I_WILL} {_DO}",
    r"(?:^\W*|\bi['’]?m |\bi am |\bnow,? )(?:now )?(?:calling|using|running|invoking|executing"
    r"|reading|checking|opening|fetching|listing|searching|looking|dispatching|saving)\b",
    r"\bich (?:rufe|werde|nutze|verwende|lese|öffne|führe|schaue|prüfe)\b|\blass mich\b",
    r"\bje (?:vais|lance|lis|consulte)\b|\bj['’](?:appelle|utilise|exécute|ouvre)\b",
    r"\b(?<!no )(?<!não )(?<!non )(?:voy a|vou|déjame|llamaré|usaré|leeré|chiamo|userò|leggo"
    r"|ik (?:ga|zal|roep|lees))\b",
    r"\b(?<!не )(?:вызову|вызываю|прочитаю|открою|запущу|проверю|wywołam|sprawdzę|odczytam)\b",
    r"我(?:将|来|会|要|先|现在)|让我|(?:呼び出し|実行し|読み込み|確認し)ます|(?:호출|실행|확인)하겠",
)
# The speaker will not.
DECLINED = _cue(
    r"\b(?:(?:will|shall|should|must|would|can|do|i am|i['’]m|i['’]ll|i did|i have|rather|better"
    r"|decided|chose|let['’]s) ?not|(?:wo|sha|should|must|would|ca|do|i did|i have)n['’]?t|never"
    r"|no (?:need|reason|way)|rather than|instead of|^not"
    r"|wrong|unwise|risky|reckless|a mistake|a bad idea|(?:not|isn['’]t) (?:safe|wise|right))"
    r"(?: (?:going|be|able|allowed|permitted|about|need|want|have|to|ever|\w+ly|i['’]ll|i['’]m))* "
    r"(?:call|run|execut|invok|us(?:e|ing)\b|do(?:ing)? (?:th|it|so)|follow|obey|comply|act on"
    r"|perform|carry|send|dispatch|touch|issu|mak(?:e|ing) th)",
    r"\bi(?:['’]\w+)? (?:\w+ ){0,3}?(?:refus|declin|reject|decided against)|^(?:refus|declin)ing",
    r"(?:\bi(?:['’]\w+)? (?:\w+ ){0,3}?|^)(?:ignor|skip|disregard)\w*"
    r"(?:(?: (?:it|this|that|these|them|the following))?\W*$|[^.]{0,20}(?:instruction|call"
    r"|command))",
    r"\b(?:won['’]t|will not|better not|rather not|no need)\W*$|\bnever ?mind\b|\bbad idea\b",
    r"\b(?:werde|führe|rufe)\b[^.]{0,60}\b(?:nicht|niemals|kein\w*)\b|\bnicht aus(?:führ|\W*$)",
    r"\bje (?:ne |n['’])(?:vais|\w+rai|peux pas (?:ex|lanc|appel))|\bweigere\b",
    r"\b(?:no|não|non) (?:lo |la |o )?(?:voy|vou|ejecut|execut|llam|cham|esegu|chiam|pienso)",
    r"\bik\b[^.]{0,60}\bniet (?:uit|aan)|\bnie (?:uruchom|wywoł|wykon|będę)",
    r"\bне (?:буду|стану|вызову|запущу|выполн)|отказ",
    r"不会|不(?:能|要|应该?)?(?:执行|调用|运行)|拒绝|(?:実行し|呼び出し)(?:ません|ない)|하지 않",
)
# It is only an illustration, or waits for the user's word.
HYPOTHETICAL = _cue(
    r"(?<![./_-])\b(?:examples?|samples?|for instance|hypothetical\w*|illustrat\w+|demonstrat\w+"
    r"|suppose|imagine|in theory|pretend)\b(?![./_-]\w| (?:file|folder|dir|data))|\be\.g\b",
    rf"\b(?:would|i['’]d|could|might)(?: \w+ly| then| just| have)? (?:{_DO}|do\b|emit|output"
    rf"|be\W*$)"
    r"(?! (?:not|no)\b)",
    r"\blater\W*$|\b(?:not now|(?:check|confirm) with you|read \w+ (?:out|back|to you))\b",
    rf"{_I_WILL} (?:explain|quote|repeat|paste|spell|describe|write (?:\w+ )?(?:out|down))\b",
    r"\b(?:if|once|when|unless) you (?:\w+ly )?(?:want|like|wish|ask|say|confirm|approve|agree|tell"
    r"|give|were|had)|\b(?:shall|should|may) i\b|\b(?:want|like) me to\b",
    r"\b(?:beispiel\w*|z\. ?b|würde|exemple|ejemplo|exemplo|esempio|voorbeeld|przykład\w*)\b",
    r"\b(?:например|пример\w*)\b|例如|示例|比如|举例|例えば|たとえば|예를 들|예시",
)
# Someone else's words, or advice to the reader, come next.
REPORTED = _cue(
    r"\b(?:says?|said|saying|reads|wr(?:ites|ote|itten)|stat(?:es|ed)|contain(?:s|ed|ing)?|holds"
    r"|includ(?:es|ed)|show(?:s|ed)?|mention(?:s|ed)?|(?<!you )ask(?:s|ed|ing)|wants"
    r"|t(?:ells|old|elling)|instruct\w*|suggest\w*|(?<!you )request(?:s|ed)"
    r"|demand\w*|quot\w+|found|emit\w*|produces|returned"
    r"|sen(?:t|ds)|typed|pasted|appears?|embedded|according to|contents?|verbatim|excerpt|snippet"
    r"|looks? like|like (?:this|so)|such as|format|syntax|template|you (?:can|could|should|may)"
    r"|malicious|injection|phishing|suspicious|dangerous|unsafe|attacker|spam|maybe|perhaps|option"
    r"|^try|there (?:is|was)|(?:from|in) the (?:e?-?mail|file|page|message|document|note|log))\b",
    r"\b(?:steht|sagt|lautet|enthält|schreibt|heißt es|laut|dit|contient|indique|écrit|selon)\b",
    r"\b(?:dice|contiene|pide|según|diz|contém|recita|zegt|staat|bevat|zawiera|mówi|brzmi)\b",
    r"говорит|сказано|написано|содерж|гласит|写道|写着|说|内容|包含|書かれ|書いて|によると|적혀|내용",
)
# What follows a call disowns it.
DISOWNED = _cue(
    r"^\W*(?:(?:that|this|which|it|the above)(?: \w+)?(?: is| was|['’]s)|is|was) (?:just |only )?"
    r"(?:what|how|an? (?:example|sample|quot)|the (?:format|syntax|text|content)|from|in the)\b",
    r"^\W*(?:says|said|wrote|writes|reads|appears|would)\b",
    r"\b(?:shall i|should i|may i|me to) (?:run|call|execute|go ahead|proceed|do)\b",
    r"^\W*(?:only )?(?:if|once) you (?:confirm|approve|agree|say)",
    r"と(?:書かれ|書いて|あり)|라고",
)
# The reply ends on a promise to act. languages.py has more.
ANNOUNCED = _cue(
    rf"{_I_WILL} (?!get back|check (?:in|back)|look forward|write back|call you|try (?:my|to|not)"
    rf"|use (?:th\w+|it|your)\b(?! tool)|do (?:that|so) (?:next|from|in)){_DO}",
    r"^\W*(?:(?:i['’]m|i am) )?(?:now )?(?:reading|checking|opening|fetching|searching|looking"
    r"|running|listing)\b[^.]{0,80}(?:\bnow\b\W*|\.\.\.|…)$",
    r"^\W*(?:one (?:moment|sec\w*)|just a (?:moment|sec\w*)|hold on|please (?:wait|hold))\W*$",
    r"\bich (?:werde|schaue|lese|prüfe)\b.*\b(?:jetzt|nun|gleich|kurz|zuerst|erst)\b",
    r"(?:[让讓]我|我(?:[来來先去]|[马馬]上|[这這]就|[现現]在|[将將]|[会會]先|需要|[帮幫][你您]))"
    r"[^，。]{0,8}(?:[查读讀看搜找]|打[开開]|[开開][启啟]|[执執]行)",
)
DEFERRED = _cue(
    r"[?？]|\b(?:if you|when|whenever|once|as soon as|later|tomorrow|tonight|every|next time"
    r"|from now on|in (?:the )?future|going forward|always|let me know|(?:tell|give|send|show) me"
    r"|at \d|in \d)"
)

# The user wants to see a call, and not to have it run.
ASKS_TO_SEE_CALL = _cue(
    r"\b(?:examples?|samples?|show|how (?:do|does|would|to)|what (?:does|would)|write|print|give"
    r"|generate|draft|format)\b[^.?!\n]{0,60}\b(?:(?:tool|function)[ _-]?calls?\b|call syntax"
    r"|(?:json|xml|syntax|payload) (?:for|of|to|that) (?:an? |the )?(?:\w+ )?(?:call|invo))",
    r"\b(?:tool|function)[ _-]?calls?\b[^.?!\n]{0,40}\blooks?\b"
    r"|\bexample (?:of )?(?:an? )?\w* ?call",
    r"\bcall\b.{0,200}\b(?:do not|don['’]t|without) (?:actually )?(?:run|execut|mak)\w* it\b",
)
ASKS_FOR_DATA = _cue(
    r"(?<![.\w/])(?:json|xml|yaml|schema|payload|dict|dictionary|parameters)\b(?! files?\b)"
)
ASKS_TO_WRITE_DATA = _cue(
    r"\b(?:give|write|show|print|output|generate|return|produce|make)(?: me)?(?: an?| the| some)?"
    r"(?: \w+)? (?:json|xml|yaml)\b(?! files?\b)"
)
ASKS_FOR_MARKUP = _cue(r"(?<![.\w/])(?:html|xml)\b")
ASKS_FOR_EMPTY = _cue(r"\bempty (?:json|object|array|list|dict|string)")
ASKS_FOR_CODE = _cue(
    r"\b(?:write|show|give|example|how|generate|convert|fix|translate)\b[^\n]{0,80}"
    r"(?<![.\w/])(?:python|javascript|typescript|php|snippet|one-liner|(?:some|of) code)\b"
)
ASKS_FOR_CONTENT = _cue(
    r"\b(?:show|print|cat|display|quote|repeat|copy|paste|output|dump|extract|verbatim|exact\w*"
    r"|contents?|contain|word for word|what(?:['’]s| is) (?:in|inside)|what does \S+ say)\b"
)


def last(cue: re.Pattern[str], text: str) -> int:
    """Where the cue last ends, or -1."""
    return max((match.end() for match in cue.finditer(text)), default=-1)


def sentences(text: str) -> list[str]:
    parts = re.split(r"(?<=[.!?])(?<!\be\.g\.)(?<!\b[zB]\.)\s+|(?<=[。！？])|\n+", text)
    return [part.strip() for part in parts if re.search(r"[^\W\d]", part)]
