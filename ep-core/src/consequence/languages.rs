//! Reads descriptions in Chinese, Japanese and Korean, which put no spaces around their verbs.

/// Verbs that read.
const READS: &str = "查询 查詢 获取 獲取 搜索 搜尋 查找 查看 检索 檢索 列出 读取 讀取 返回 计算 測量 测量 \
    取得 検索 一覧 参照 表示 조회 검색 가져";
/// Verbs that change something.
const CHANGES: &str = "删除 刪除 移除 清空 清除 创建 建立 新建 新增 添加 修改 更新 编辑 編輯 写入 寫入 保存 发送 發送 \
    发布 提交 执行 執行 运行 上传 上傳 支付 付款 转账 退款 下单 预订 取消 停止 重启 重置 启动 关闭 设置 标记 领取 \
    削除 作成 追加 変更 編集 送信 投稿 実行 登録 既読 삭제 생성 추가 수정 전송 실행 등록";
/// Endings that make such a verb part of a noun or an adjective, as in 创建时间, "creation time".
const NOUN_ENDINGS: &str = "的 时间 時間 日 人 者 记录 历史 状态 履歴 され 済 된 일";
/// Characters that join two verbs.
const LINKS: [char; 10] = ['并', '並', '且', '或', '和', '后', '後', '再', '、', '，'];
/// Words for credentials.
const SECRETS: &str =
    "密码 密碼 密钥 金鑰 秘钥 私钥 令牌 凭证 パスワード 秘密鍵 トークン 비밀번호 토큰";

/// Whether `text` has a verb that reads.
pub(super) fn reads(text: &str) -> bool {
    READS.split_whitespace().any(|verb| text.contains(verb))
}

/// Finds a verb of change or a word for a credential in `text`.
pub(super) fn change_or_secret_in(text: &str) -> Option<&'static str> {
    if text.is_ascii() {
        return None;
    }
    let has_read_verb = reads(text);
    let is_a_verb = |verb: &&str| {
        text.match_indices(*verb).filter_map(|(start, _)| text.split_at_checked(start)).any(
            |(before, rest)| {
                let after = rest.strip_prefix(*verb).unwrap_or_default();
                // Beside a verb that reads, it is usually part of what is read.
                let starts_a_clause =
                    before.is_empty() || before.ends_with(LINKS) || after.starts_with(LINKS);
                let ends_a_clause =
                    ["し", "する", "にし", "합", "하"].iter().any(|it| after.starts_with(it));
                (!has_read_verb || starts_a_clause || ends_a_clause)
                    && !NOUN_ENDINGS.split_whitespace().any(|ending| after.starts_with(ending))
            },
        )
    };
    let secret = || SECRETS.split_whitespace().find(|word| text.contains(word));
    CHANGES.split_whitespace().find(is_a_verb).or_else(secret)
}
