pixkiln_test(context ONCE SOURCES test_context.c)
pixkiln_test(stage SOURCES test_stage.c)
