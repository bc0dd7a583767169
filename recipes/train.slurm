#!/bin/bash
# One recipe on four GPUs of one node. From the repository's root, in its environment:
#   sbatch recipes/train.slurm recipes/hifigan/msp-podcast.yaml train.batch_size=4
# When its time is up, the same command resumes. Add your site's partition and account.
#SBATCH --job-name=emoconv
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=24
#SBATCH --mem=96G
#SBATCH --time=2-00:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

several=$([ "$SLURM_GPUS_ON_NODE" -gt 1 ] && echo --multi_gpu || true)
# A port of the job's own, as another may share the node.
exec accelerate launch $several --num_machines 1 --num_processes "$SLURM_GPUS_ON_NODE" \
    --main_process_port $((20000 + SLURM_JOB_ID % 10000)) -m emoconv train "$@"
