select * exclude (evaluation_key, steps) from {{ ref('int_model_curves') }}
