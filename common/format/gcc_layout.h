/* The numbers in an AutoFDO file. Private to its reader and writer. */
#ifndef COMMON_FORMAT_GCC_LAYOUT_H
#define COMMON_FORMAT_GCC_LAYOUT_H

#define GCOV_MAGIC 0x67636461U
#define GCOV_VERSION_GOOGLE 0x3430372aU /* Laid out as version 1. */

#define TAG_SUMMARY 0xa8000000U
#define TAG_NAMES 0xaa000000U
#define TAG_FUNCTIONS 0xac000000U
#define TAG_MODULES 0xae000000U
#define TAG_WORKING_SET 0xaf000000U

#define NO_SOURCE_FILE 0xffffffffU

enum {
    GCOV_WORD = 4,
    VERSION_PADDED = 1,
    VERSION_UNPADDED = 2,
    VERSION_WITH_SUMMARY = 3,
    HISTOGRAM_OF_CALLS = 7,
    WORKING_SET_ENTRIES = 128,
    DISCRIMINATOR_BITS = 16,
    DISCRIMINATOR_MASK = 0xffff,
};

#endif
