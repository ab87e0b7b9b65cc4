/* The simulator against CUDA's definitions. On a GPU, the same checks confirm the definitions. */
#include "simulator/probes.h"
#include "support/harness.h"

static uint32_t read_word(const uint32_t *device) {
    uint32_t word;
    memory_copy(&word, PXK_MEMORY_HOST, device, PXK_MEMORY_DEVICE, sizeof word);
    return word;
}

TEST(intrinsics_follow_their_definitions) {
    uint32_t *failed_line = memory_new(4, PXK_MEMORY_DEVICE);
    pxi_call call = {.context = test_context};
    assert_int_equal(cudaMemset(failed_line, 0, 4), cudaSuccess);
    assert_ok(test_context, probe_intrinsics(&call, failed_line));
    assert_int_equal(read_word(failed_line), 0);
    memory_free(failed_line, PXK_MEMORY_DEVICE);
}

TEST(a_graph_runs_only_when_launched) {
    uint32_t *counter = memory_new(4, PXK_MEMORY_DEVICE);
    pxi_call call = {.context = test_context};
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    assert_int_equal(cudaMemset(counter, 0, 4), cudaSuccess);
    assert_int_equal(cudaStreamCreate(&call.stream), cudaSuccess);
    assert_int_equal(cudaStreamBeginCapture(call.stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    assert_ok(test_context, probe_count(&call, 3, 50, counter));
    assert_int_equal(cudaStreamEndCapture(call.stream, &graph), cudaSuccess);
    assert_int_equal(cudaGraphInstantiate(&ready, graph, 0), cudaSuccess);
    cudaGraphDestroy(graph);
    for (uint32_t launches = 0; launches < 3; launches++) {
        assert_int_equal(read_word(counter), 150 * launches);
        assert_int_equal(cudaGraphLaunch(ready, call.stream), cudaSuccess);
    }
    cudaGraphExecDestroy(ready);
    cudaStreamDestroy(call.stream);
    memory_free(counter, PXK_MEMORY_DEVICE);
}

TEST(unfilled_shared_memory_is_poisoned) {
    test_needs(test_simulated(), "the simulator");
    uint32_t *words = memory_new(12, PXK_MEMORY_DEVICE);
    pxi_call call = {.context = test_context};
    for (int launch = 0; launch < 2; launch++)
        assert_ok(test_context, probe_unfilled(&call, words));
    for (int i = 0; i < 3; i++)
        assert_int_equal(read_word(words + i), 0xCDCDCDCD);
    assert_fails(test_context, probe_count(&call, 0, 1, words), PXK_ERROR_CUDA, "configuration");
    memory_free(words, PXK_MEMORY_DEVICE);
}

TEST_MAIN(cmocka_unit_test(intrinsics_follow_their_definitions),
          cmocka_unit_test(a_graph_runs_only_when_launched),
          cmocka_unit_test(unfilled_shared_memory_is_poisoned))
