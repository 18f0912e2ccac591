"""Tells by their wording which lines of an extracted text are consent notices, paywall offers or other headlines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LABEL_LENGTH = 80
HEADLINE_LENGTH = 200
TEASER_LENGTH = 350  # a headline with a sentence about it
NOTICE_LENGTH = 1500
MANY_NOTICES = 3  # lines

_OTHER_STORIES = r"""
    (?:(?:the\ )?latest|top|more|other|related|recent|popular|trending|breaking|recommended|similar|featured
      |today['’]s\ top)
      (?:\ \w+)?\ (?:news|stories|story|headlines|articles?|posts|coverage|content|links|reading|videos?)
    |most[\ -](?:read|popular|viewed|shared|watched|commented|recent)(?:\ \w+){0,2}
    |more\ (?:from|on|in|like|about)\ [^.:!?]{2,30}
    |(?:you|readers)\ (?:may|might|could|will)\ (?:also\ )?(?:like|enjoy|be\ interested\ in|have\ missed)
    |read\ (?:more|next|also|this\ next)|(?:also|must|now)[\ -]read|see\ also|also\ on\ [^.:!?]{2,30}
    |related|trending(?:\ now|\ today)?|popular(?:\ now)?|latest|recommended(?:\ for\ you)?|up\ next|headlines
    |don['’]t\ miss|in\ other\ news|also\ in\ the\ news|in\ case\ you\ missed\ it|editor['’]?s['’]?\ picks?
    |what\ to\ read\ next|elsewhere\ on\ [^.:!?]{2,30}|people\ are\ (?:also\ )?reading
    |(?:à\ )?lire\ aussi|lesen\ sie\ auch|mehr\ zum\ thema|auch\ interessant|(?:lee|leer)\ también
"""
LABEL = re.compile(rf"\W*(?:{_OTHER_STORIES})\W*", re.IGNORECASE | re.VERBOSE)
LABELLED_HEADLINE = re.compile(rf"\W*(?:{_OTHER_STORIES})\s*(?::|\||>>|»)", re.IGNORECASE | re.VERBOSE)
SENTENCE_END = re.compile(r"[.:;。][\"'”’)\]]*$")


class Notice:
    """Wordings, in lower case. They are slow to search for, so they only see lines that hold one of the clues."""

    def __init__(self, clues: tuple[str, ...], *wordings: str) -> None:
        self._clue = re.compile("|".join(clues))
        self._wording = re.compile("|".join(wordings))

    def is_in(self, line: str) -> bool:
        """Whether the page itself says it. In quotation marks, somebody in the story does."""
        lower = line.lower()
        found = len(line) <= NOTICE_LENGTH and self._clue.search(lower) and self._wording.search(lower)
        return sum(lower.count(mark, 0, found.start()) for mark in '"“”') % 2 == 0 if found else False


# Notices speak to the reader ("we", "you", commands), which tells them from news about cookies or subscriptions.
CONSENT = Notice(
    ("cookie", "privacy", "consent", "device", "partners", "vendors", "t all", "your ", "personali", "continue"),
    r"\b(?:we|(?:this|our) (?:web)?site)\b[^.]{0,60}\b(?:uses?|using|stores?|place|set)\b[^.]{0,40}"
    r"\bcookies\b(?=[.,]| (?:to|and|on|for|in|or|so|that|which)\b)",
    r"\b(?:accept|reject|allow|decline|manage|enable) (?:(?:all|our|your|optional|additional) )*cookies",
    r"\b(?:our|the) use of (?:\w+ )?cookies|\bcookies? (?:policy|settings|preferences|notice|consent|choices)",
    r"\bcookies (?:and|or) (?:similar|other|data|device) (?:tech|track|ident|to )",
    r"\b(?:essential|necessary|analytics) cookies (?:are|help|allow)|\bthese cookies (?:help|allow|enable|collect)",
    r"\bwe (?:value|care about|respect) your privacy|\byour privacy (?:choices|settings|matters|is important)",
    r"\bwe and our (?:\d+ )?(?:\w+ )?(?:partners|vendors)\b[^.]{0,80}\b(?:data|device|information|cookies)",
    r"\baccess information on (?:a|your) device|\b(?:choose|click|select)(?:ing)? (?:to |on )?\W?(?:accept|reject) all",
    r"\byou (?:can|may) (?:withdraw|change|manage) (?:or \w+ )?your (?:consent|choices|preferences)",
    r"\bpersonali[sz]ed (?:ads|advertising|content) and (?:content|ads)|^before you continue\b",
    r"\b(?:utilisons|utilise) des cookies|\b(?:verwenden|verwendet|nutzen) cookies|\b(?:usamos|utilizamos) cookies",
)
PAYWALL = Notice(
    ("subscri", "reading", "to read", "and read", "member", "account", "unlock", "access", "continue", "your ",
     "cancel", "limit", "free", "abonn", "weiterlesen"),
    r"\b(?:subscribe|sign (?:in|up)|log ?in|register)\b[^.]{0,50}\b(?:to|and) "
    r"(?:continue(?:\W*$| reading)|keep reading|unlock|read (?:on|more|this|the (?:full|rest|whole)))",
    r"\bto (?:continue|keep|carry on) reading(?:[,.!:]|$| this| the| our| you| subs| please| sign| log)",
    r"^(?:continue|keep) reading (?:with|for|by)\b",
    r"\bto read (?:this|the (?:full|rest of \w+|whole)) (?:article|story)\b[^.]{0,40}\b(?:subscri|log|sign|regist)",
    r"\balready (?:an?|have an?) (?:\w+ )?(?:subscriber|member|account|subscription) ?\?",
    r"\bthis (?:\w+ )?(?:article|story|content|post) is (?:\w+ ){0,3}(?:for|to) (?:\w+ ){0,2}(?:subscribers|members)",
    r"^\W*(?:subscribers?|members?)[ -]only(?: (?:content|article|story)|\W*$)",
    r"\byou(?:['’]ve| have) (?:reached|read|used)\b[^.]{0,40}\b(?:articles?|stories)\b",
    r"(?:^|[.!?] )(?:get|enjoy|unlock)\b[^.]{0,20}\b(?:unlimited|full) (?:digital )?access",
    r"(?:^|[.!?] )(?:subscribe (?:now|today|for|from)|become a (?:\w+ )?subscriber|unlock (?:this|the full) \w+)",
    r"(?:^|[.!?] )(?:start your (?:\w+ )?(?:trial|subscription)|choose your (?:plan|subscription))",
    r"\bcancel (?:at )?any ?time[.!]?$|\bréservée? aux abonnés|\bdéjà abonné|\bjetzt weiterlesen",
)  # fmt: skip
PITCH = re.compile(
    r"\b(?:you|your|we|our)\b|subscri|cookie|consent|vendors|advertis|legitimate interest|unlimited"
    r"|[$£€]\d[\d.]* ?(?:a|per|/)",
    re.IGNORECASE,
)


class Story(NamedTuple):
    lines: list[str]
    paywalled: bool = False  # an offer stands where the story should go on
    consent: bool = False  # a consent notice was taken out


def own_story(text: str) -> Story:
    lines = list(_without_headlines([line for line in text.splitlines() if any(map(str.isalnum, line))]))
    consents = {number for number, line in enumerate(lines) if CONSENT.is_in(line)}
    offers = {number for number, line in enumerate(lines) if PAYWALL.is_in(line)}
    notices = consents | offers
    # Within a long story a notice is one line. In its place, it goes on for paragraphs of benefits and prices.
    if len(text) < 2 * NOTICE_LENGTH or len(notices) >= MANY_NOTICES:
        for step, numbers in ((1, range(len(lines))), (-1, reversed(range(len(lines))))):
            for number in numbers:
                if number - step in notices and _continues_notice(lines[number]):
                    notices.add(number)
    cut = min(offers, default=len(lines))
    kept = [(number, line) for number, line in enumerate(lines) if number not in notices]
    before = [line for number, line in kept if number < cut]
    after = [line for number, line in kept if number > cut]
    if offers and sum(map(len, before)) < NOTICE_LENGTH and sum(map(len, after)) < TEASER_LENGTH:
        return Story(before, True, bool(consents))
    return Story(before + after, False, bool(consents))


def _continues_notice(line: str) -> bool:
    is_button_or_bullet = line.startswith("- ") or (len(line) < LABEL_LENGTH and not SENTENCE_END.search(line))
    return is_button_or_bullet or (bool(PITCH.search(line)) and not re.search('["“”]', line))


def _without_headlines(lines: list[str]) -> Iterator[str]:
    among_headlines = False
    for line in lines:
        if len(line) < LABEL_LENGTH and LABEL.fullmatch(line):
            among_headlines = True
        elif among_headlines and len(line) < HEADLINE_LENGTH and (line[:2] == "- " or not SENTENCE_END.search(line)):
            continue
        elif not (len(line) < TEASER_LENGTH and LABELLED_HEADLINE.match(line)):
            among_headlines = False
            yield line
