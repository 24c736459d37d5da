"""What words in file names mean. All are lower case, without accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _synonyms(text: str) -> dict[str, str]:
    """From groups parted by commas: each word, to the first word of its group."""
    return {word: group.split()[0] for group in text.split(",") for word in group.split()}


FILLER = _words("""
    v ver version rev revision revised r build b p patch update updated upd final new latest current copy dated date
    as of the and for to from on in at amp st nd rd th release stable edition issue nr effective valid corrected amended
    q qtr quarter quartal trimestre h t fy kw week wk w stand ab vom neu aktuell du au web compressed git g""")
"""Words that come and go between editions, and say nothing about which file this is."""

GENERIC = _words("""
    download downloads dl file files document documents doc docs show get view open fetch attachment asset assets
    media id uc export index default content blob raw d f handler aspx ashx php
    fileticket showdocument getfile link click here pdf""")
"""A name made only of these could be any file on the site."""

PACKAGING = _words("""
    windows linux macos pc unknown setup install installer portable bin binary binaries full signed static msvc vc vs
    mingw gnu musl ucrt qt gtk exe msi zip z csv xls xlsx pdf docx shp gtfs google transit data file export""")
"""Words about how a file is built or packed, which publishers add and drop without making it another file."""

ALTERNATIVES = (
    _synonyms("setup install installer, portable"),
    _synonyms("msvc vc vs, mingw gnu, musl"),
    _synonyms("qt, gtk"),
    _synonyms("csv, xls xlsx, pdf, shp, gtfs, json, geojson, xml, kml, gml, gdb"),
)
"""One of these in place of another of its set does make it another file."""

LABELS = _words("route line linie ligne linea lijn zone ward part teil chapter fig figure appendix annex grade")
"""The small number after one of these says which file it is, not which edition."""
WEAK_LABELS = _words("bus tram district region area table tab form class level stage room building team group sheet")
"""The same, unless the number can be read as the start of a date."""

LANGUAGES = _synonyms("""
    en eng english, de deu ger german deutsch, fr fra fre french francais, es spa esp sp spanish espanol,
    it ita italian italiano, pt por portuguese portugues, nl nld dutch nederlands, pl pol polish polski,
    ru rus russian, zh chs cht cn chinese mandarin, ja jp jpn japanese, ko kor korean, ar ara arabic,
    vi vie vietnamese, hi hindi, tr turkish, sv swe swedish, da danish, fi finnish, nb norwegian, cs cz czech,
    hu hun hungarian, ro romanian, el greek, ua ukr ukrainian, he hebrew, cy welsh cymraeg, tl tagalog,
    fa farsi persian, somali, hmong, creole, urdu, punjabi, bengali, thai, khmer, catalan, sk slovak, bg bulgarian,
    lt lithuanian, lv latvian, et estonian, sl slovenian, hr croatian, mt maltese""")

REGIONS = _synonyms("""
    north northern nord, south southern sud sued, east eastern ost, west western ouest, central, us usa, uk gb,
    eu europe, asia, africa, america americas, emea, apac, england, scotland, wales, ireland, canada ca, australia,
    germany, france, spain, italy, austria, switzerland ch, netherlands, belgium, poland, sweden, norway, denmark,
    finland, portugal, china, japan, india, brazil br, mexico mx, nz,
    ak, az, ct, fl, ia, il, ks, ky, ma, mi, mn, nc, nh, nj, nm, nv, ny, ri, tn, tx, ut, va, vt, wa, wi, wv, wy""")

SYSTEMS = _synonyms("windows win, linux, macos mac osx darwin, android, ios, freebsd, openbsd, netbsd, solaris")

COMPANIONS = _synonyms("""
    source src sources, debug dbg pdb symbols debuginfo dbgsym, checksum checksums chksums sha md sums, signature sig,
    sbom, changelog, notes, readme, summary, errata, sample, template, metadata, delta, sdk, devel, headers,
    lite, minimal, trial demo, legacy, plugin plugins, manual, docs documentation, uninstall uninstaller,
    annex appendix supplement addendum, faq, agenda, minutes, slides presentation, methodology, server, client cli""")
"""Words that mark something published beside a file, or a cut of it."""

PROGRAM_FORMATS = _words("""
    exe msi msix appx dmg pkg deb rpm apk appimage jar nupkg whl iso img bin run zip 7z rar
    tar tar.gz tar.xz tar.bz2 tar.zst""")
PAGE_FORMATS = _words("html htm shtml xhtml")
SCRIPT_FORMATS = _words("php asp aspx ashx axd jsp cfm cgi do action")
SIDECAR_FORMATS = _words("sig asc minisig sigstore pem md5 sha1 sha256 sha512 md5sum sha256sum sha512sum torrent zsync")
