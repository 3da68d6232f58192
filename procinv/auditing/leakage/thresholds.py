"""The thresholds of the search for leakage. docs/leakage.md has the method."""

from typing import Final

# How much is looked at
FEWEST_CASES: Final = 50  # in a smaller log any two columns can agree by chance
MOST_ACTIVITIES: Final = 500  # the commonest; a table of cases by activities is held
MOST_EVENTS: Final = 50_000  # a random sample of this size fixes a rate to half a point
SCREENING_ROWS: Final = 400  # enough to pick the few columns that deserve a full comparison
SHORTLIST: Final = 12  # that many are picked, so that time grows linearly with the columns
FEW_VALUES: Final = 50  # a category with more names things, not states
FEW_STATES: Final = 6  # a status or a priority has no more common values

# How many cases make evidence
FEWEST_OF_A_KIND: Final = 5  # with a value or an activity; fewer may be slips
FEWEST_FOR_A_RATE: Final = 10  # a rate of fewer is a guess
FEWEST_MATCHES: Final = 20  # so many exact matches are no chance, even among many tries
CHANCE: Final = 1e-6  # small enough for thousands of columns and hundreds of activities
SIGMAS: Final = 4.75  # the same, in standard errors
ODDS: Final = 200  # how much likelier one account of the open cases must be than the other

# What share of the cases a rule must hold in
SLIPS: Final = 0.02  # mistakes in entering data; "never" and "always" allow for them
NOISE: Final = 0.045  # room for 3% of slips; a flag that errs one time in twenty is a guess
SELDOM: Final = 0.1
OFTEN: Final = 0.25
USUALLY: Final = 0.75
NEARLY_ALL: Final = 0.85

# Scores, from 0 for chance to 1: where a question is asked, and where it is a leak
COPIES: Final = (0.7, 0.95)  # equal to a later value
SETTLES: Final = (0.9, 0.96)  # honest groups overlap, and honest guesses miss
FLAG_FOLLOWS: Final = (0.4, 0.9)  # loose, since a time limit may count working hours only
NUMBER_FOLLOWS: Final = (0.7, 0.9)  # an estimate or a size may know the duration roughly
DATE_FOLLOWS: Final = (0.3, 0.7)  # an honest date or tally seldom follows the duration
STEP_FIT: Final = (0.5, 0.8)  # phi with a step: for a blank, and for a flag, which tells less

# Single rules
MOST_STEPS: Final = 4  # with more, some set of activities fits any column
STANDS_OUT: Final = 3  # times the count of the next value, or what chance would give
VALLEY: Final = 2  # durations so much sparser between two groups show a cause, not a limit
SAME_TIME: Final = 0.3  # at a step; honest units whose cases are handled in batches reach 0.24
STILL_RUNNING: Final = 0.7  # some cases that seem to wait have ended
SAME_MOMENT_MINUTES: Final = 1  # one action may be stamped by two clocks
ZONE_HOURS: Final = 3  # a date that was written without its zone is off by about so much
