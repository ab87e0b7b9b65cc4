pixkiln_test(bptc SOURCES test_bptc.c)
