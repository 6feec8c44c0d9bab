"""Names that are also ordinary English words.

The redactor learns more such words, in any language, from the class's own comments. A small class writes too little
for that, so it starts from these.
"""

_GRAMMAR = """
    a all am an and any are as at be but by can did do even ever for go had has he her here him his how i if in is it
    may me more most much must my no not of oh on one or other our per see shall she so soon than the them then they
    this to too two three four up us very was way we well when who why will with yet you your
"""
_VERBS = """
    act add bear bill buy call carry chase cook cross dare drew fall fix flow gain grant guess hang hope hunt lack lay
    lead lean let link look love make mark marks miss pass pay pick put reach read rest ring rose run rush say seek
    set shine sing skip stack stand take tell try turn use wait walk ward win wish work write
"""
_ADJECTIVES = """
    best better black blank blue blunt bold bright brown clear close dear early earnest easy fair fine first frank
    free fresh full good grand gray great green grey hard high just keen kind large last light little long low major
    minor new nice noble odd old plain poor quick rich right rough sharp short small smart sound stark still strange
    strong sure sweet swift true white wild wise wrong young
"""
_NOUNS = """
    april art august author baker ball bank banks base bell bird block bond book booth box branch bridge brook bush
    case cash chance child church city class clay code cost court dawn day doctor draft east end essay faith field
    fields fish flood force forest form fox friend gold grace grade grader group guy hall hand head hill house ice job
    joy judge june key king lake land lane law life line lord lot man march marker master max mean means min moon name
    north note page paper park part peace peer person piece plant point pool pope post power powers price race rater
    reason review reviewer rice river rock root rule score sea self sex side son song south spring staff star state
    stone story street student style summer sun teacher team test text time topic user wall water weeks west winter
    wolf wood woods word words
"""
ORDINARY_WORDS = frozenset(f"{_GRAMMAR} {_VERBS} {_ADJECTIVES} {_NOUNS}".split())
