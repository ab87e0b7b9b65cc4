pixkiln_test(dct SOURCES test_dct.c trials.c)
pixkiln_test(haar SOURCES test_haar.c trials.c)
