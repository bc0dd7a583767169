# Table 1 of Raj Prabhu et al. (2023), at a small size and on the open corpora.
seeds: [0, 1]
overrides: [model.durations=false]
evaluate: [corpora/benchmark, --clips, "24", --metrics, "arousal,distill-mos"]
scores: [mse, mae, distill_mos]
rows:
  # The generator is told the pitch, so without arousal that must stay as it was.
  - name: units
    recipe: ../../hifigan/ablation.yaml
    overrides:
      - model.inputs.speaker=0
      - model.inputs.arousal=0
      - "model.shares={pitch: 0, pitch_range: 0}"
      - losses.recognizer=0
    labels: {Speaker: "no", Arousal: "no", Recognizer loss: "no"}
    published: {wvmos: 1.80}
  - name: speaker
    recipe: ../../hifigan/ablation.yaml
    overrides:
      - model.inputs.arousal=0
      - "model.shares={pitch: 0, pitch_range: 0}"
      - losses.recognizer=0
    labels: {Speaker: "yes", Arousal: "no", Recognizer loss: "no"}
    published: {wvmos: 2.29}
  - name: arousal
    recipe: ../../hifigan/ablation.yaml
    overrides: [losses.recognizer=0]
    labels: {Speaker: "yes", Arousal: "yes", Recognizer loss: "no"}
    published: {mse: 0.097, wvmos: 2.64}
  - name: recognizer-loss
    recipe: ../../hifigan/ablation.yaml
    labels: {Speaker: "yes", Arousal: "yes", Recognizer loss: "yes"}
    published: {mse: 0.084, wvmos: 3.26}
