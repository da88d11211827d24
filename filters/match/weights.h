/* Every weight and threshold by which match decides. They are rough; tests/bench/stale.py shows
 * what a change to them does. */
#ifndef FILTERS_MATCH_WEIGHTS_H
#define FILTERS_MATCH_WEIGHTS_H

/* clang-format off */

/* Evidence that an old and a new line are the same code. Each is a rough logarithm of odds, so that
 * they add up along an alignment. */
#define ANY_LINE                2.5F    /* Most lines survive an edit. */
#define SAME_CALLEE             5.0F    /* Both call one function. */
#define FURTHER_CALLEE          1.5F    /* For each further one. */
#define SAME_CALLEE_BASE_NAME   4.0F    /* They call overloads or instances of one name. */
#define CALLEE_MAY_BE_RENAMED   2.0F    /* One calls a missing function, one an added one. */
#define CALL_MAY_BE_INDIRECT    2.0F    /* The old has targets, the new an indirect call. */
#define OTHER_CALLEE            (-3.0F) /* They call different functions. */
#define CALL_REMOVED            (-5.0F) /* Only the old line has a call. */
#define INLINEE_REMOVED         (-3.0F) /* Only it has an inlinee, which can be optimized away. */
#define CALL_ADDED              (-4.0F) /* Only the new line has a call. */
#define INLINEE_ADDED           (-3.0F) /* Only it has an inlinee. */
#define DISCRIMINATOR_REMOVED   (-2.0F) /* The new line lacks one that was sampled. */
#define SAMPLED_DISCRIMINATOR   0.7F    /* For each that it has. */
#define SAME_DISCRIMINATORS     1.5F    /* All the old ones are known, and the sets are equal. */
#define EACH_SAME_DISCRIMINATOR 0.5F    /* For each member of such a set. */
#define SHARED_DISCRIMINATOR    0.3F    /* For each that unequal sets share. */
#define OTHER_DISCRIMINATORS    (-3.0F) /* Times the share in which they differ. */
#define REINDENTED              1.0F    /* Their columns are all shifted alike. */
#define SAME_COLUMNS            3.0F    /* Their instructions have the same columns, */
#define OTHER_COLUMNS           (-2.0F) /* or none in common. */
#define SAME_OPCODES            1.0F    /* They have the same opcodes, */
#define OTHER_OPCODES           (-1.0F) /* or none in common. */
#define SAME_UNNAMED_CALL       2.0F    /* Both have an indirect or external call, */
#define OTHER_UNNAMED_CALL      (-1.5F) /* or only one has. */
#define SAME_FLOW               0.5F    /* Both branch, loop, switch or return, */
#define OTHER_FLOW              (-0.5F) /* or they differ in that. */
#define LAST_PROBE              3.0F    /* Both are their function's last probe, */
#define LAST_LINE               2.0F    /* or its last line, */
#define LAST_SAMPLED_LINE       1.5F    /* or the old one is the last that was sampled. */
#define HOT_LINE_STOPS          (-4.0F) /* The old line ran often, and the new one never returns. */
#define SAME_COUNT              0.5F    /* Old lines that land in one block ran as often, */
#define OTHER_COUNT             (-4.0F) /* or did not. */
#define SHIFT_COST              2.9F    /* Lines were added or removed between two pairs. */
#define SHIFT_COST_PER_DOUBLING 0.8F    /* For each doubling of their number. */

/* Thresholds on that evidence. */
#define AS_GOOD                 0.25    /* Alignments that differ by less cannot be told apart. */
#define BY_CHANCE               2.0     /* What any two lines give. */
#define CONVINCING_RUN          7.0     /* What reordered code must give beyond that. */
#define CONTRADICTED            (-1.5)  /* What keeps a line from moving with its neighbours. */
#define CONVINCING_MOVE         7.0     /* And code that moved into a new function. */
#define POOR_FIT                0.55    /* With less than this of the best evidence, */
#define POOR_SHORTFALL          12.0    /* and short of it by this much, */
#define OWN_EVIDENCE            3.0     /* a line needs this much to be placed. */
#define LEAST_FIT               0.25    /* Beyond repair: less than this of the best evidence, */
#define CONVINCING_SHORTFALL    15.0    /* if it also falls short by this much, */
#define LEAST_PROBES_PLACED     0.5     /* or if less of its probes' counts have a place. */

/* Counts that differ by more than a factor and the noise are different. */
#define SAME_COUNT_FACTOR       1.3     /* For lines of one block. */
#define SAME_HEAT_FACTOR        3.0     /* For a mix-up to mislead a compiler. */
#define COUNT_NOISE             4.0     /* It matters in small counts. */

/* Guesses at the flow through code that has no counts. */
#define ODDS_OF_BRANCH_FORWARD  0.8     /* That a branch forward is taken, */
#define ODDS_OF_BRANCH_BACK     1.5     /* and that one back is. */
#define PATH_THAT_STOPS         0.001   /* Multiplies the odds of a path that never returns, */
#define PATH_TO_UNCALLED        0.02    /* or that calls an old function which lost no calls. */
#define PATH_TO_NEW_FUNCTION    0.2     /* or that calls a new one, */
#define PATH_TO_UNSAMPLED       0.07    /* or one that is either new or never ran. */
#define LEAST_SHARE_OF_BRANCH   0.2     /* Less of a count may be the noise in its other side. */
#define LONG_LOOP               10.0    /* Such trip counts are not guessed. */
#define LEAST_ESTIMATE          20.0    /* Smaller counts are too uncertain to build on. */

/* The similarity of two names, from 0 to 1. The parts add up. */
#define SAME_STEM               1.0     /* They differ only in a suffix. */
#define SAME_BASE_NAME          0.5     /* The last component is the same. */
#define SAME_MEMBER             0.1     /* So is the one before. */
#define SAME_SKELETON           0.1     /* So is all but the digits in identifiers. */
#define SAME_NUMBERS            0.05    /* So are the other numbers. */
#define COMMON_WORDS            0.2     /* Times the share of words in common. */
#define COMMON_WORDS_ALONE      0.45    /* The same, where the base names differ. */

/* The merit of an added function as the new name of a missing one is its fit, from 0 to 1, plus
 * the similarity of the names, plus these. */
#define MERIT_CHECKSUM          0.25    /* It has the same checksum. */
#define MERIT_CALL_SITE         0.25    /* It is called at the same location. */
#define MERIT_CALLER            0.25    /* It has a caller in common. */
#define BASE_NAME_FACTOR        4.0     /* Multiplies the similarity of equal base names. */

/* What it takes to accept a new name. */
#define FIT_AT_CALL             0.45    /* This fit, if it is called where the old one was. */
#define CONVINCING_SIMILARITY   0.8     /* Or a name this similar. */
#define FIT_WITH_BASE_NAME      0.2     /* Or the same base name and this fit, */
#define EVIDENCE_WITH_BASE_NAME 15.0    /* with a common caller or this evidence. */
#define FIT_WITH_CHECKSUM       0.5     /* Or the same checksum and this fit. */
#define FIT_ALONE               0.65    /* Or this fit alone, */
#define EVIDENCE_ALONE          20.0    /* with this evidence, */
#define EVIDENCE_WITH_CALLER    10.0    /* or this if it has a caller in common. */
#define LEAST_MARGIN            0.08    /* Its merit must pass the runner-up's by this. */
#define MARGIN_WITH_BASE_NAME   0.001   /* Instances of a template differ in little. */
#define CLEAR_MARGIN            0.3     /* Such candidates are accepted before the others. */

/* clang-format on */

#endif
