# Table I of Raj Prabhu et al. (2025), at a small size and on the open corpora.
seeds: [0, 1]
evaluate: [corpora/benchmark, --clips, "24", --metrics, "arousal,distill-mos"]
scores: [mse, mae, distill_mos]
rows:
  - name: recognizer-loss
    recipe: ../../hifigan/ablation.yaml
    overrides: [model.durations=false]
    labels: {Duration loss: none}
    published: {mse: 0.084, wvmos: 3.26}
  - name: mse
    recipe: ../../hifigan/ablation.yaml
    overrides: [prosody.duration_loss=mse]
    labels: {Duration loss: MSE}
    published: {mse: 0.072, wvmos: 3.42}
  - name: l1
    recipe: ../../hifigan/ablation.yaml
    overrides: [prosody.duration_loss=l1]
    labels: {Duration loss: L1}
    published: {mse: 0.075, wvmos: 3.36}
  - name: aligner
    recipe: ../../hifigan/ablation.yaml
    overrides: [prosody.duration_loss=mse, model.aligner=true]
    labels: {Duration loss: "MSE, with the unit aligner"}
    published: {mse: 0.086, wvmos: 3.16}
  - name: gaussian
    recipe: ../../hifigan/ablation.yaml
    labels: {Duration loss: Gaussian}
    published: {mse: 0.069, wvmos: 3.30}
