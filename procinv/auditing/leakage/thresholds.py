"""Every number that a finding of hindsight rests on. docs/hindsight.md has the method."""

from typing import Final

# What is looked at
FEWEST_CASES: Final = 50  # in a smaller log any two columns can agree by chance
FEWEST_OF_A_KIND: Final = 5  # cases with an activity or a value; fewer may be slips
FEWEST_ON_A_SIDE: Final = 10  # a rate of fewer cases is a guess
FEWEST_MATCHES: Final = 20  # so many exact matches are no chance, even among many tries
MOST_ACTIVITIES: Final = 500  # the commonest; a table of cases by activities is held
MOST_EVENTS: Final = 50_000  # a random sample of this size fixes a rate to half a point
FEW_VALUES: Final = 50  # a category with more names things, not states
STEADY_IN_CASE: Final = 0.9  # an event attribute that so seldom changes describes the case

# Which step
MOST_STEPS: Final = 4  # with more, some set of activities fits any column
STEP_PRECISION: Final = 0.9  # a further step must itself nearly always leave the field filled
STEP_GAIN: Final = 0.1  # and explain this share of what is left, which noise does not
STEP_COST: Final = 1.5  # its share of the blank cases weighs more than that of the filled
TOGETHER: Final = 0.25  # activities that differ in more of the rarer side's cases are two steps
SAME_STEP_Z: Final = 2.0  # two activities that fit alike within chance go together
SAME_STEP_SHARE: Final = 0.02  # so do two that differ in as few cases as gaps in a log explain
OPENS_CASE: Final = 0.5  # a step that mostly comes first fills the field in time
TIED_WITH_START: Final = 0.9  # where it shares its time with others, only if nearly always
REWRITTEN: Final = 0.1  # if repeats change more values than this, the first step is too early

# Absence
ABSENCE_GAP: Final = 0.85  # filled with the step less filled without; leaves room for 3% noise
ONE_SIDED_RATIO: Final = 0.02  # an optional field is next to never filled without its step
ONE_SIDED_FILLED: Final = 0.25  # and with it often enough to be that step's field
OPTIONAL_FILLED: Final = 0.1  # a field that is rarer with its step tells little of it
ONE_SIDED_BY_CHANCE: Final = 1e-6  # that it is blank in all other cases; a question needs no more
NEVER_BLANK: Final = (0.99, 1 / 3)  # filled so surely with the step, it may be more often without
ABSENCE_FIT: Final = 0.5  # phi; below it, the step explains few of the blanks
FLAG_FIT: Final = 0.8  # phi; a flag has fewer ways to show hindsight, so it must fit better
FLAG_SLIPS: Final = 0.045  # room for 3% noise; one that is wrong one time in twenty is a guess
FIT_CHI_SQUARE: Final = 40  # beyond chance for hundreds of columns and activities
FEWEST_SWITCHES: Final = 6  # a field and a step that arrived together switch once or twice
VALUES_OF_AN_AMOUNT: Final = 6  # among fewer numbers, zero may be one more code
VALUES_AROUND_A_DEFAULT: Final = 20  # among so many, the one that a whole side shares is a default
DEFAULT_LEAD: Final = 3  # a default is this many times as common as the next value
USUAL_SHAPE: Final = 0.9  # where so many values look alike, one that does not is a filler
TRIED_VALUES: Final = 6  # the commonest values of a category are each tried as a flag

# Open cases
ODDS: Final = 200  # how much likelier one account of the open cases must be than the other
CHANCE_DISCOUNT: Final = 0.7  # some cases that seem to wait have ended
LONGEST_WAITS: Final = 20  # at least so many past waits tell what an idle case does next
USUAL_NOISE: Final = 0.02  # of a field's values, where no closed case shows the true rate
SLIPS_Z: Final = 3  # open cases may hold so many more values than slips explain
SLIPS_SHARE: Final = 0.05  # or this share of those that a value set in advance would give
SEEN_IN_ADVANCE: Final = 0.3  # of the expected open cases must hold the value to clear it
FEWEST_BETWEEN: Final = 3  # open cases that stand between two steps, to tell which one it is
FEWEST_OPEN: Final = 20  # to tell how open cases differ from closed ones
RECENT: Final = 0.25  # closed cases count as recent once this share of the open had started
ONLY_WHEN_OPEN: Final = 0.98  # of the closed cases must lack a proper value that means "open"
HARDLY_EVER: Final = 0.1  # of the open cases, for a field that most closed ones have

# Dates
SAME_MOMENT_MINUTES: Final = 1  # one action may be stamped by two clocks
ZONE_HOURS: Final = 3  # a date that was written without its zone is off by about so much
ON_EVENTS: Final = 0.75  # of dates that lie ahead, to the hour; plans are kept less well
ON_EVENT_DAYS: Final = 0.9  # the same, to the day
NEAR_EVENTS: Final = 0.5  # from here on it is worth a question
ON_EVENTS_EXACTLY: Final = 0.05  # to the second, which no plan foresees
BEYOND_CHANCE: Final = 3  # times the share that other cases' distances would give
AHEAD_SHARE: Final = 0.03  # fewer dates ahead of their event are typing errors
DUE_AFTER_EXPORT: Final = 10  # dates that a plan would have beyond the export, where none is
STRAY_DATES: Final = 0.005  # of those, what mistyped years may account for
SHARED_DATE: Final = 0.1  # a date that so many cases share is a filler, or the end of a year
SET_DISTANCES: Final = 5  # deadlines lie at a few distances, one for each priority
AT_SET_DISTANCES: Final = 0.9  # the share of the dates that those must hold

# Values that repeat later events
REPEATS: Final = (0.7, 0.95)  # share beyond chance: for a question, and for a leak
VARIES_IN_CASE: Final = 0.2  # of the cases; else the event's column is a copy of the case's
LATER_LEAD: Final = 0.3  # a later event must fit this much better than the first
VALUES_OF_A_CODE: Final = 10  # fewer can be matched one to one by chance
COUNTS: Final = 0.9  # of the cases where the count or the value is above its least

# The state at export
FEWEST_STATES: Final = 3  # two values are a flag
STATE_HAS_STEP: Final = 0.85  # of a state's cases must have the activity that stands for it
STATE_FIT: Final = 0.5  # of the wrong guesses at the value; a changing process blurs the rest
PASSED_THROUGH: Final = 0.3  # of the cases went through another state; branches never do
STATE_BY_ENDING: Final = 0.25  # the last activity tells a state, and not a level of approval
STATUS_RISE: Final = 0.5  # from the tenth of the cases that ended first to the last tenth
STATUS_Z: Final = 3.0  # the case's start must add less than this to what its end explains
STATUS_BY_PHASE: Final = 0.05  # of its variance at one age, beyond what chance gives
STATUS_BY_END: Final = 0.25  # a cut by end must leave at most this share of a cut by start's errors

# Following the case's future: the score for a question, and that for a leak
DATE_FOLLOWS: Final = (0.3, 0.7)  # an honest date has no cause to know the duration
NUMBER_FOLLOWS: Final = (0.7, 0.9)  # an estimate or a size may know it roughly
BANDS: Final = (0.9, 0.98)  # honest groups overlap
NAMES: Final = (0.8, 0.95)  # of the wrong guesses put right
VALUES_OF_A_FLAG: Final = 3  # two, and the empty one
FEWEST_ROWS: Final = 30  # for a correlation
FEWEST_ERRORS: Final = 8  # wrong guesses that there must be to put right
FEWEST_ODD_ONES: Final = 3  # cases that differ from the rest, for an exact match to count
FEWEST_TESTED: Final = 0.1  # of the rows must have a value that the other folds know

# Columns that go with a leak
SAME_BLANKS: Final = 0.98  # overlap of the cases in which two fields are filled, and blank
NESTED: Final = 0.8  # of a family's later members' values stand beside the member before
NESTED_BY_CHANCE: Final = 1e-3  # that a rare column falls wholly within a leak's cases
REPEATED_STEP: Final = 0.8  # of a later member's cases must repeat the step
COMPUTED: Final = 0.998  # rank correlation with a formula; rounding costs the rest
COMPUTED_EXACTLY: Final = 0.5  # or this share of the cases meets the formula to the cent
EXACT_ROWS: Final = 100  # enough to see that share
COMPUTED_LEAD: Final = 5  # times closer to the formula than to either of its columns
COMPUTED_ROWS: Final = 400  # enough for such a match, and every pair of columns is tried
LIMIT_MET: Final = (0.6, 0.95)  # of the wrong guesses at a flag that a time limit puts right
LIMIT_BY_BRANCH: Final = 0.5  # it must err less than this share of what any one activity does
LIMIT_LEAD: Final = 0.05  # a limit for each value must do this much better than one for all
LIMIT_LEANS: Final = 0.2  # a flag with less correlation to the time is not worth the search
MOST_LIMITS: Final = 10  # values of a priority or the like, each with its own limit

# An earlier export
FEWEST_CHANGES: Final = 3  # fewer may be corrections
CHANGED_SHARE: Final = 0.05  # of the cases that went on; fewer may be corrections too
CHANGED_BY_STEP: Final = 0.85  # of the changes must come with the step
USUAL_BLANK: Final = 0.8  # of the old values must be one, for that to be the blank
FEWEST_FOR_A_RATE: Final = 10
