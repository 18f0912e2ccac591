"""Languages by name, by ISO 639 code and by NLM's three letters."""

from model.mesh.vocabulary import term_key
from pipeline.query.errors import ClauseError

# The ISO 639-1 code, the name, and any three-letter codes that are not the start of the name.
_LANGUAGES = """af afrikaans, am amharic, an aragonese arg, ar arabic, as assamese asm, az azerbaijani, be belarusian,
    bg bulgarian, bn bengali, br breton, bs bosnian, ca catalan, cs czech ces, cy welsh cym, da danish, de german deu,
    dz dzongkha, el greek ell, en english, eo esperanto epo, es spanish, et estonian, eu basque baq eus,
    fa persian fas, fi finnish, fo faroese fao, fr french fra, ga irish gle, gl galician glg, gu gujarati, ha hausa,
    he hebrew, hi hindi, hr croatian hrv, ht haitian hat, hu hungarian, hy armenian hye, id indonesian, ig igbo ibo,
    is icelandic isl, it italian, ja japanese jpn, jv javanese, ka georgian kat, kk kazakh, km khmer, kn kannada,
    ko korean, ku kurdish, ky kyrgyz kir, la latin, lo lao, lt lithuanian, lv latvian lav, mg malagasy mlg,
    mk macedonian mkd, ml malayalam mal, mn mongolian, mr marathi, ms malay may msa, mt maltese mlt, my burmese mya,
    ne nepali, nl dutch nld, no norwegian, oc occitan oci, or odia ori, pa punjabi pan, pl polish, ps pashto pus,
    pt portuguese, qu quechua, ro romanian rum ron, ru russian, rw kinyarwanda, si sinhala, sk slovak slo slk,
    sl slovenian slv, so somali, sq albanian sqi, sr serbian srp, sv swedish, sw swahili, ta tamil, te telugu, th thai,
    tl tagalog tgl, tr turkish, ug uyghur uig, uk ukrainian, ur urdu, uz uzbek, vi vietnamese, xh xhosa, yo yoruba,
    zh chinese zho, zu zulu"""
_ROWS = [row.split() for row in _LANGUAGES.split(",")]
_CODES = {row[1][:3]: row[0] for row in reversed(_ROWS)} | {name: row[0] for row in _ROWS for name in row}


def language_code(text: str) -> str:
    if term_key(text) not in _CODES:
        from difflib import get_close_matches

        nearest = get_close_matches(term_key(text)[:40], [row[1] for row in _ROWS], n=2)
        message = f'There is no language "{text}". Give its name or code, such as english, eng or en.'
        raise ClauseError(message, *(f"{name}[la]" for name in nearest))
    return _CODES[term_key(text)]
