/* A row for each operation: its name, its types, its traits, a recipe for its operands, and its arguments.
 *
 * A recipe has a word for each operand: [field=][marks][axes][:type]. One with a field goes into the loss's parameters
 * or the epilogue, and the others are t[0], t[1] and so on.
 *
 *   Marks, in this order   > an output   ? may be NULL   ~ may broadcast or be an immediate   ^ may be a triangle
 *                          % its batch may broadcast; ~% may broadcast but is no immediate
 *   Axes                   * the batch, of any rank   r that after a reduction   b a batch of rank 1   m n k 1 extents
 *                          N K an extent at `axis`   s m or n, by `side`   (...) only without a loss's reduction
 *                          # a real immediate   $ an integer one   @ `axis`, as an immediate
 *   Types                  none: the main one   a its arithmetic's   w either   r either, or its real part's
 *                          i an index below n; i<m, i<k   m a mask   x any   p c d those of a product's b, c and d */
#include "fuzz/call.h"

#define BIT(name) (1U << PTXELEM_##name)
enum {
    FULL_FLOATS = BIT(F32) | BIT(F64),
    FLOATS = BIT(F16) | BIT(BF16) | FULL_FLOATS,
    FP8 = BIT(E4M3) | BIT(E5M2),
    FIELDS = FLOATS | BIT(C64) | BIT(C128),
    INTEGERS = BIT(MASK) - BIT(I8),
    ORDERED = FLOATS | INTEGERS,
    COMPARED = FLOATS | BIT(I32) | BIT(I64),
    ALL = 2 * BIT(MASK) - BIT(F16),
    PLAIN = 0,
    STRATEGIES = TAKES_STRATEGIES,
};

#define GIVEN(structure) (c->omits_structs ? NULL : &(structure))
#define AXES GIVEN(c->axes)
#define PARAMS GIVEN(c->items->loss)
#define SIDE ((ptxelem_side)c->side)
#define T2 t[0], t[1]
#define T3 T2, t[2]
#define T4 T3, t[3]
#define T5 T4, t[4]
#define T6 T5, t[5]
#define T7 T6, t[6]

static const ptxelem_gemm_problem *problems(const call *c)
{
    static ptxelem_gemm_problem all[MAX_ITEMS];
    for (int i = 0; i < c->item_count; i++) {
        const ptxelem_tensor *const *t = c->items[i].t;
        all[i] = (ptxelem_gemm_problem){T6, GIVEN(c->items[i].epilogue)};
    }
    return all;
}

/* clang-format off */
#define MAP(name, dtypes, recipe, ...) X(name, dtypes, TAKES_LISTS | STRATEGIES, recipe, __VA_ARGS__)
#define UNARY(name, dtypes) MAP(name, dtypes, ">* ~*", T2)
#define BINARY(name, dtypes) MAP(name, dtypes, ">* ~* ~*", T3)
#define COMPARISON(name) MAP(name, COMPARED, ">*:m ~* ~*", T3)
#define REDUCTION(name, dtypes, y) X(name, dtypes, STRATEGIES, y " *", T2, AXES)
#define POINTWISE(name, flags, more) \
    X(name, FLOATS, flags, ">?(*):w >?* * ~* incoming=?~(*):w" more, T4, PARAMS)
#define ROW_LOSS(name, flags, recipe, ...) \
    X(name, FLOATS, (flags) | STRATEGIES, ">?(*):w " recipe " incoming=?~(*):w", __VA_ARGS__, PARAMS)
#define CLASSES " weight=?~%n:w ignore_index=?$ class_axis=@"
#define LINEAR ">?(m):w >?mk:w >?nk:w >?n:w mk nk ?n:w weight=?~%n:w label_smoothing=?# incoming=?~(m):w"
#define PRODUCT ">*mn:d ?~:a %*mk %*kn:p ?~:a ?~%*mn:c a_scale=?~*m1:a b_scale=?~*1n:a bias=?~%*mn:c " \
                "before=>?*mn:d d_scale=?~:a"

#define OPERATIONS \
    MAP(clamp, FLOATS, ">* ~* ~* ~*", T4) \
    MAP(fma, FLOATS, ">* ~* ~* ~*", T4) \
    MAP(addcmul, FLOATS, ">* ~* ~* ~* ?~:w", T5) \
    MAP(addcdiv, FLOATS, ">* ~* ~* ~* ?~:w", T5) \
    MAP(where, ALL, ">* ~*:m ~* ~*", T4) \
    MAP(clamp_backward, FLOATS, ">?* >?* >?* ~* ~* ~* ~*", T7) \
    MAP(fma_backward, FLOATS, ">?* >?* >?* ~* ~* ~*", T6) \
    MAP(addcmul_backward, FLOATS, ">?* >?* >?* ~* ~* ~* ?~:w", T7) \
    MAP(addcdiv_backward, FLOATS, ">?* >?* >?* ~* ~* ~* ?~:w", T7) \
    MAP(where_backward, FLOATS, ">?* >?* ~* ~*:m", T4) \
    MAP(fill, ALL, ">* ~", T2) \
    MAP(cast, ALL, ">*:x ~*", T2, NULL) \
    AGAIN(cast, with_a_scale, FLOATS | FP8, TAKES_LISTS | STRATEGIES, ">*:d ~* ~:a", T3) \
    MAP(scale, FIELDS, ">* ~* ~:w", T3) \
    MAP(add_scaled, FIELDS, ">* ~* ~:w", T3) \
    MAP(axpby, FIELDS, ">* ~* ~:w ~:w", T4) \
    UNARY(copy, ALL) UNARY(negate, FIELDS) UNARY(square, FIELDS) UNARY(reciprocal, FIELDS) UNARY(one_minus, FLOATS) \
    BINARY(add, FIELDS) BINARY(subtract, FIELDS) BINARY(multiply, FIELDS) BINARY(divide, FIELDS) \
    BINARY(min, FLOATS) BINARY(max, FLOATS) BINARY(add_relu, FLOATS) BINARY(pow, FLOATS) \
    BINARY(fuzzy_or, FLOATS) BINARY(fuzzy_nand, FLOATS) BINARY(fuzzy_nor, FLOATS) BINARY(fuzzy_xor, FLOATS) \
    COMPARISON(equal) COMPARISON(not_equal) COMPARISON(less) COMPARISON(less_equal) COMPARISON(greater) \
    COMPARISON(greater_equal) \
    UNARY(abs, FLOATS) UNARY(ceil, FLOATS) UNARY(floor, FLOATS) UNARY(sqrt, FLOATS) UNARY(rsqrt, FLOATS) \
    UNARY(exp, FLOATS) UNARY(log, FLOATS) UNARY(relu, FLOATS) UNARY(hard_sigmoid, FLOATS) UNARY(hard_swish, FLOATS) \
    UNARY(tanh, FLOATS) UNARY(sigmoid, FLOATS) UNARY(silu, FLOATS) UNARY(gelu, FLOATS) UNARY(gelu_tanh, FLOATS) \
    BINARY(relu_backward, FLOATS) BINARY(hard_sigmoid_backward, FLOATS) BINARY(hard_swish_backward, FLOATS) \
    BINARY(tanh_backward, FLOATS) BINARY(sigmoid_backward, FLOATS) BINARY(silu_backward, FLOATS) \
    BINARY(gelu_backward, FLOATS) BINARY(gelu_tanh_backward, FLOATS) \
    MAP(is_finite, FLOATS, ">*:m ~*", T2) \
    MAP(leaky_relu, FLOATS, ">* ~* ?~:w", T3) \
    MAP(leaky_relu_backward, FLOATS, ">* ~* ~* ?~:w", T4) \
    MAP(softplus, FLOATS, ">* ~* ?~:w ?~:w", T4) \
    MAP(softplus_backward, FLOATS, ">* ~* ~* ?~:w ?~:w", T5) \
    \
    REDUCTION(sum, ALL & ~FP8, ">r:w") REDUCTION(prod, ORDERED, ">r:w") REDUCTION(mean, FIELDS | INTEGERS, ">r:w") \
    REDUCTION(argmax, ORDERED, ">r:i") REDUCTION(argmin, ORDERED, ">r:i") REDUCTION(max_abs, ORDERED | FP8, ">r:w") \
    REDUCTION(any, ORDERED | BIT(MASK), ">r:m") REDUCTION(all, ORDERED | BIT(MASK), ">r:m") \
    REDUCTION(norm_l1, FLOATS, ">r:w") REDUCTION(norm_l2, FLOATS, ">r:w") REDUCTION(logsumexp, FLOATS, ">r:w") \
    X(shared_sum, ALL & ~FP8, STRATEGIES, ">:w *", T2) \
    X(reduce_max, ORDERED, STRATEGIES, ">?r:w >?r:i *", T3, AXES) \
    X(reduce_min, ORDERED, STRATEGIES, ">?r:w >?r:i *", T3, AXES) \
    X(var_mean, FLOATS, STRATEGIES, ">?r:w >?r:w *", T3, AXES, c->correction) \
    X(reduce, ORDERED, STRATEGIES, ">r:w >?r:i *", t[0], t[1], (ptxelem_reduction)c->reduction, t[2], \
      AXES) \
    X(softmax, FLOATS, STRATEGIES, ">*:w * ?~:w", T2, AXES, t[2]) \
    X(log_softmax, FLOATS, STRATEGIES, ">*:w * ?~:w", T2, AXES, t[2]) \
    X(softmax_backward, FLOATS, STRATEGIES, ">* *:w *:w ?~:w", T3, AXES, t[3]) \
    X(log_softmax_backward, FLOATS, STRATEGIES, ">* *:w *:w ?~:w", T3, AXES, t[3]) \
    X(topk, ORDERED, STRATEGIES, ">?*K >?*K:i *N", T3, c->axis, c->k, GIVEN(c->topk)) \
    \
    POINTWISE(mse_loss, PLAIN, "") \
    POINTWISE(l1_loss, PLAIN, "") \
    POINTWISE(smooth_l1_loss, PLAIN, " beta=?#") \
    POINTWISE(huber_loss, PLAIN, " delta=?#") \
    POINTWISE(bce_loss, PLAIN, " weight=?~*") \
    POINTWISE(bce_with_logits_loss, PLAIN, " weight=?~* pos_weight=?~*") \
    POINTWISE(kl_div_loss, PTXELEM_LOSS_LOG_TARGET, "") \
    POINTWISE(poisson_nll_loss, PTXELEM_LOSS_RATE_INPUT | PTXELEM_LOSS_FULL, " eps=?#") \
    POINTWISE(hinge_embedding_loss, PLAIN, " margin=?#") \
    X(gaussian_nll_loss, FLOATS, PTXELEM_LOSS_FULL, ">?(*):w >?* >?* * ~* ~* incoming=?~(*):w eps=?#", T6, PARAMS) \
    AGAIN(gaussian_nll_loss, of_shared_variances, FLOATS, PTXELEM_LOSS_FULL, ">?(*):w >?* >r * ~* r", T6, PARAMS) \
    X(margin_ranking_loss, FLOATS, PLAIN, ">?(*):w >?* >?* * ~* ~* incoming=?~(*):w margin=?#", T6, PARAMS) \
    ROW_LOSS(nll_loss, PLAIN, ">?*N *N ~%*:i" CLASSES, T4) \
    ROW_LOSS(cross_entropy, PLAIN, ">?*N *N ~%*:i label_smoothing=?#" CLASSES, T4) \
    AGAIN(cross_entropy, of_probabilities, FLOATS, STRATEGIES, \
          ">?(*):w >?*N *N ~%*N label_smoothing=?# weight=?~%n:w class_axis=@ incoming=?~(*):w", T4, PARAMS) \
    ROW_LOSS(cosine_embedding_loss, PLAIN, ">?*n >?*n *n ~%*n ~%*:i margin=?#", T6) \
    ROW_LOSS(triplet_margin_loss, PTXELEM_LOSS_SWAP, ">?*n >?*n >?*n *n ~%*n ~%*n margin=?# p=?# eps=?#", T7) \
    ROW_LOSS(multi_margin_loss, PLAIN, ">?*n *n ~%*:i weight=?~%n:w margin=?# p=?#", T4) \
    ROW_LOSS(multilabel_margin_loss, QUADRATIC, ">?*n *n ~%*n:i", T4) \
    ROW_LOSS(multilabel_soft_margin_loss, PLAIN, ">?*n *n ~%*n weight=?~%n:w", T4) \
    X(linear_cross_entropy, FLOATS, PLAIN, LINEAR " ~%m:i ignore_index=?$", T7, t[7], PARAMS) \
    AGAIN(linear_cross_entropy, of_probabilities, FLOATS, PLAIN, LINEAR " ~%mn", T7, t[7], PARAMS) \
    X(ctc_loss, FLOATS, PTXELEM_LOSS_ZERO_INFINITY, \
      ">?(b):w >?mbn mbn bk:i b:i<m b:i<k blank=?$ incoming=?~(b):w", T6, PARAMS) \
    AGAIN(ctc_loss, of_joined_targets, FLOATS, PLAIN, ">?(b):w >?mbn mbn k:i b:i<m b:i", T6, PARAMS) \
    AGAIN(ctc_loss, of_one_sample, FLOATS, PLAIN, ">?:w >?mn mn k:i :i<m :i<k", T6, PARAMS) \
    \
    X(axpy, FIELDS, PLAIN, ">n ?~:w n", T3) \
    X(scal, FIELDS, PLAIN, ">n ~:w", T2) \
    X(swap, FIELDS, PLAIN, ">n >n", T2) \
    X(rot, FIELDS, PLAIN, ">n >n ~:r ~:r", T4) \
    X(dot, FIELDS, STRATEGIES, ">:w n n", T3) \
    X(dotu, FIELDS, STRATEGIES, ">:w n n", T3) \
    X(dotc, FIELDS, STRATEGIES, ">:w n n", T3) \
    X(nrm2, FIELDS, STRATEGIES, ">:r n", T2) \
    X(asum, FIELDS, STRATEGIES, ">:r n", T2) \
    X(iamax, FIELDS, STRATEGIES, ">:i n", T2) \
    X(iamin, FIELDS, STRATEGIES, ">:i n", T2) \
    X(gemv, FIELDS, PLAIN, ">*m ?~:w %*mk %*k ?~:w", T5) \
    X(symv, FLOATS, PLAIN, ">n ?~:w ^nn n ?~:w", T5) \
    X(trmv, FIELDS, PLAIN, ">n ^nn", T2) \
    X(trsv, FULL_FLOATS, PLAIN, ">n ^nn", T2) \
    X(ger, FLOATS, PLAIN, ">mn ?~:w m n", T4) \
    X(syr, FLOATS, PLAIN, ">^nn ?~:w n", T3) \
    X(syr2, FLOATS, PLAIN, ">^nn ?~:w n n", T4) \
    X(gemm, FIELDS | FP8, PLAIN, PRODUCT, T6, GIVEN(c->items->epilogue)) \
    AGAIN(gemm, of_matrices, FIELDS | FP8, PLAIN, ">mn:d ?~:a mk kn:p ?~:a bias=?n:c", T5, NULL, &c->items->epilogue) \
    X(gemm_grouped, FIELDS | FP8, GROUPED, PRODUCT, c->count, problems(c)) \
    X(gemm_indirect, FIELDS | FP8, INDIRECT, PRODUCT, c->count, problems(c), GIVEN(c->arrays)) \
    X(trsm, FULL_FLOATS, PLAIN, ">*mn ?~ %^*ss", t[0], SIDE, t[1], t[2]) \
    X(trmm, FLOATS, PLAIN, ">*mn ?~:a %^*ss", t[0], SIDE, t[1], t[2]) \
    X(symm, FLOATS, PLAIN, ">*mn ?~:a %^*ss %*mn ?~:a", t[0], SIDE, t[1], t[2], t[3], t[4]) \
    X(syrk, FLOATS, PLAIN, ">^*nn ?~:a %*nk ?~:a", T4) \
    X(syr2k, FLOATS, PLAIN, ">^*nn ?~:a %*nk %*nk ?~:a", T5)

/* AGAIN gives an operation a further recipe. */
#define X(name, ...) AGAIN(name, first, __VA_ARGS__)

#define AGAIN(name, form, dtypes, traits, recipe, ...) \
    static ptxelem_status name##_##form(const call *c, const ptxelem_tensor *const *t, const ptxelem_options *o) \
    { \
        (void)c, (void)t; \
        return ptxelem_##name(__VA_ARGS__, o); \
    }
OPERATIONS
#undef AGAIN

#define AGAIN(name, form, dtypes, traits, recipe, ...) {#name, dtypes, traits, recipe, name##_##form},
const operation operations[] = {OPERATIONS};
/* clang-format on */
const int operation_count = COUNT(operations);
