"""The names that may stand before an opening parenthesis in a query."""

# Built-in functions of either engine that only compute.
_FUNCTIONS = """
    count sum min max avg stddev stddev_pop stddev_samp variance var_pop var_samp mode percentile_cont percentile_disc
    bool_and bool_or every any_value array_agg string_agg group_concat
    row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
    coalesce nullif ifnull isnull if greatest least cast convert
    abs ceil ceiling floor round trunc truncate sign mod div power pow sqrt exp ln log log2 log10 width_bucket
    now clock_timestamp statement_timestamp transaction_timestamp current_timestamp current_date current_time localtime
    localtimestamp curdate curtime sysdate utc_timestamp utc_date utc_time unix_timestamp from_unixtime
    age extract date_part date_trunc date_bin make_interval make_date make_timestamp timezone convert_tz
    to_timestamp to_date to_char to_number date_add date_sub date_format datediff adddate subdate addtime subtime
    timediff timestampadd timestampdiff time_to_sec str_to_date year month week weekday day dayofweek hour minute second
    lower upper length char_length concat concat_ws substring substr substring_index left right trim ltrim rtrim btrim
    replace position strpos locate instr split_part starts_with find_in_set regexp_like string_to_array
    array_length array_position cardinality unnest generate_series
    json_array_length json_array_elements json_array_elements_text json_extract_path_text json_typeof
    jsonb_array_length jsonb_array_elements jsonb_array_elements_text jsonb_extract_path_text jsonb_typeof
    jsonb_path_exists json_extract json_unquote json_length json_contains json_value
    current_database current_schema database pg_is_in_recovery pg_current_wal_lsn pg_wal_lsn_diff
    pg_last_xact_replay_timestamp
"""
_TYPES = "numeric decimal float char varchar varying date time timestamp timestamptz datetime interval"
_KEYWORDS = """
    select distinct all from join lateral on using where by having limit offset union intersect except as materialized
    and or not in exists any some between like ilike case when then else over filter group rollup cube values row array
    zone index
"""

HARMLESS = frozenset(f"{_FUNCTIONS} {_TYPES} {_KEYWORDS}".split())
