bin_PROGRAMS += flatten
dist_man_MANS += man/flatten.1
flatten_SOURCES = filters/flatten/flatten.c
