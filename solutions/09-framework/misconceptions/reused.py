"""Mistakes in the layers' equations, which earlier assignments declare.

Each adds to the time that a key takes to generate, so these are the most common ones.
"""

from grader import reuse_misconceptions

CONV_IDS = """
flipped-kernel transposed-kernel last-channel-only first-channel-only conv-bias-omitted
bias-added-per-weight bias-added-per-channel conv-strides-swapped conv-row-stride-for-columns
window-ignores-stride map-size-counts-padding-once input-never-padded
padding-read-as-before-and-after paddings-swapped crop-to-minus-zero dx-still-padded
crop-from-corner overlap-overwritten dx-kernel-flipped dx-from-last-filter dw-overwritten
dw-from-last-sample dw-averaged-over-batch dw-flipped db-averaged-over-batch db-averaged
db-added-per-channel
"""
CNN_IDS = """
relu-mask-from-gradient relu-output-for-slope relu-slope-alone dense-bias-omitted
dense-dx-left-flat dense-averages-batch dropout-not-rescaled dropout-divides-by-p
dropout-scales-down dropout-in-evaluation dropout-scales-in-evaluation batchnorm-without-eps
batchnorm-eps-outside-root batchnorm-divides-by-variance batchnorm-unbiased-output
batchnorm-for-each-pixel batchnorm-not-scaled batchnorm-momentum-swapped
batchnorm-running-variance-biased batchnorm-eval-uses-batch batchnorm-constant-statistics
batchnorm-constant-variance batchnorm-constant-mean batchnorm-counts-samples
batchnorm-dx-without-gamma batchnorm-dgamma-from-input softmax-not-shifted
softmax-shifted-by-batch softmax-over-batch log-of-underflow probability-padded
loss-without-minus loss-summed dlogits-not-averaged
"""
LSTM_IDS = """
lstm-input-gate-first lstm-candidate-last lstm-order-ifog lstm-input-before-state
lstm-omits-bias lstm-sigmoid-candidate lstm-output-without-tanh lstm-output-of-old-cell
lstm-returns-last-step lstm-cell-gradient-misses-tanh lstm-cell-path-misses-forget-gate
lstm-forget-gradient-uses-new-cell lstm-product-rule-crossed lstm-splits-input-first
lstm-averages-batch lstm-backward-uses-current-states lstm-not-through-time
lstm-hidden-gradient-not-carried lstm-cell-gradient-not-carried lstm-overwrites-parameters
lstm-last-output-only lstm-input-gradient-reversed lstm-sigmoid-applied-again
lstm-tanh-slope-without-square
"""

conv_misconceptions = reuse_misconceptions("conv", *CONV_IDS.split())
cnn_misconceptions = reuse_misconceptions("cnn", *CNN_IDS.split())
lstm_misconceptions = reuse_misconceptions("lstm", *LSTM_IDS.split())
